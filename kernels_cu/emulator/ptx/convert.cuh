// The emulator's twin of ptx/convert.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

inline float half_to_float(uint16 bits) { return emulator::widen(emulator::Type::f16, bits); }

inline uint32 floats_to_halves(float low, float high) {
  return emulator::narrow(emulator::Type::f16, low) | emulator::narrow(emulator::Type::f16, high)
                                                          << 16;
}

inline uint32 floats_to_bfloats(float low, float high) {
  return emulator::narrow(emulator::Type::bf16, low) | emulator::narrow(emulator::Type::bf16, high)
                                                           << 16;
}

}  // namespace gemm::ptx
