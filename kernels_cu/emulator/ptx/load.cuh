// The emulator's twin of ptx/load.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

inline void prefetch_line(const void*) {}

template <class Value>
Value load_if(bool exists, const Value* address) {
  return exists ? *address : Value{};
}

}  // namespace gemm::ptx
