// The emulator's twin of ptx/grid.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// Launches never overlap here.
inline void wait_for_previous_grid() {}
inline void allow_next_grid() {}

}  // namespace gemm::ptx
