// The emulator's twin of ptx/shared.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

inline char* dynamic_shared() { return static_cast<char*>(emulator::dynamic_shared()); }

inline char* kept_dynamic_shared() { return dynamic_shared(); }

using emulator::shared_address;

inline void named_barrier(int barrier, int threads, emulator::Site site = {}) {
  emulator::named_barrier(barrier, threads, true, site);
}

inline void arrive_at_named_barrier(int barrier, int threads, emulator::Site site = {}) {
  emulator::named_barrier(barrier, threads, false, site);
}

}  // namespace gemm::ptx
