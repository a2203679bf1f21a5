// The emulator's twin of ptx/mma.cuh.
#pragma once

#include "common/types.cuh"
#include "input_types.h"

namespace gemm::ptx {

template <class Input, class Scalar, class Word>
void mma(Scalar (&d)[4], const Word (&a)[4], const Word (&b)[2], emulator::Site site = {}) {
  constexpr emulator::Type input = emulator::input_type<Input>();
  static_assert(sizeof(Word) == sizeof(Scalar) && same<Scalar, int> == same<Input, int8>);
  emulator::mma(input, d, a, b, site);
}

using emulator::fma_halves;

inline int dot_bytes(uint32 a, uint32 b, int c) { return __dp4a(int(a), int(b), c); }

}  // namespace gemm::ptx
