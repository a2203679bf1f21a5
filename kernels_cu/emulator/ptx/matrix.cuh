// The emulator's twin of ptx/matrix.cuh.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

template <bool Transposed>
void load_matrices(uint32 (&r)[4], const void* row, emulator::Site site = {}) {
  emulator::load_matrices(r, row, 4, Transposed, site);
}

template <bool Transposed>
void store_matrices(void* row, const uint32 (&r)[4], emulator::Site site = {}) {
  emulator::store_matrices(row, r, 4, Transposed, site);
}

}  // namespace gemm::ptx
