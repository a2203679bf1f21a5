// The emulator's twin of ptx/wgmma.cuh.
#pragma once

#include "common/types.cuh"
#include "input_types.h"

namespace gemm::ptx {

using emulator::wgmma_fence;

inline void wgmma_commit(emulator::Site site = {}) { emulator::wgmma_commit(site); }

template <int Pending>
void wgmma_wait(emulator::Site site = {}) {
  emulator::wgmma_wait(Pending, site);
}

template <class Scalar, int Count>
void pin(Scalar (&)[Count]) {}

template <int Count>
void release_registers(emulator::Site site = {}) {
  static_assert(Count % 8 == 0 && Count >= 24 && Count <= 256, "setmaxnreg takes 24, 32 ... 256");
  emulator::warpgroup_barrier(site);
}

template <int Count>
void claim_registers(emulator::Site site = {}) {
  release_registers<Count>(site);
}

template <class Input, bool TransposeA, bool TransposeB, class Scalar, int Count>
void start_wgmma(Scalar (&d)[Count], uint64 a, const uint32* a_registers, uint64 b, bool accumulate,
                 emulator::Site site) {
  constexpr emulator::Type input = emulator::input_type<Input>();
  static_assert(Count % 4 == 0 && Count <= 128, "N is a multiple of 8, up to 256");
  static_assert(same<Scalar, int> == same<Input, int8>, "only int8 has whole-number sums");
  static_assert(sizeof(Input) == 2 || !(TransposeA || TransposeB), "only 16-bit types transpose");
  emulator::wgmma({input, 2 * Count, TransposeA, TransposeB, accumulate, a, b}, d, a_registers,
                  site);
}

template <class Input, bool TransposeA, bool TransposeB, int ABy, int BBy, class Scalar, int Count>
void four_wgmmas(Scalar (&d)[Count], uint64 a, uint64 b, bool accumulate,
                 emulator::Site site = {}) {
  for (int i = 0; i < 4; ++i, a += ABy, b += BBy) {
    start_wgmma<Input, TransposeA, TransposeB>(d, a, nullptr, b, accumulate || i > 0, site);
  }
}

template <class Input, int BBy, class Scalar, int Count>
void four_wgmmas(Scalar (&d)[Count], const uint32 (&a)[4][4], uint64 b, bool accumulate,
                 emulator::Site site = {}) {
  for (int i = 0; i < 4; ++i, b += BBy) {
    start_wgmma<Input, false, false>(d, 0, a[i], b, accumulate || i > 0, site);
  }
}

}  // namespace gemm::ptx
