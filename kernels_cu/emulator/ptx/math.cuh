// The emulator's twin of ptx/math.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

inline float flush_to_zero(float value) { return fabsf(value) < 0x1p-126f ? value * 0 : value; }

inline float power_of_two(float exponent) { return flush_to_zero(exp2f(exponent)); }
inline float reciprocal(float number) { return flush_to_zero(1 / flush_to_zero(number)); }
inline double rough_reciprocal(double number) {
  auto upper = [](double value) {
    return __longlong_as_double(__double_as_longlong(value) & -(1ll << 32));
  };
  return upper(1 / upper(number));
}
inline float larger_or_nan(float a, float b) { return a != a || a > b ? a : b; }

inline uint32 halves_under(uint32 pair, uint32 limits) {
  auto under = [&](int shift) { return (pair >> shift & 0x7fff) < (limits >> shift & 0x7fff); };
  return under(0) * 0x3c00 | under(16) * 0x3c000000;
}

}  // namespace gemm::ptx
