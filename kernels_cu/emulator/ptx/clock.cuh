// The twin of ptx/clock.cuh.
#pragma once

#include <chrono>

#include "common/integers.cuh"

namespace gemm::ptx {

inline uint64 nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace gemm::ptx
