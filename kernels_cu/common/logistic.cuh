// 1 / (1 + 2^exponent), without the branches of exp2 and of a division: they would keep one
// element's long chain of operations from overlapping with the next one's.
#pragma once

#include "ptx/math.cuh"

namespace gemm {

__device__ __forceinline__ float logistic(float exponent) {
  return ptx::reciprocal(1 + ptx::power_of_two(exponent));
}

// Taylor's series of 2^fraction, for a fraction of at most a half, by Horner's rule.
template <int Term>
__device__ __forceinline__ double series(double fraction, double coefficient = 1) {
  constexpr double ln_2 = 0.6931471805599453;
  if constexpr (Term == 13) {
    return coefficient;
  } else {
    return fma(series<Term + 1>(fraction, coefficient * ln_2 / (Term + 1)), fraction, coefficient);
  }
}

__device__ __forceinline__ double logistic(double exponent) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
  const double rounded = exponent + rounder;
  const double scale = __longlong_as_double(uint64(__double_as_longlong(rounded) + 1023) << 52);
  const double sum = fma(series<0>(exponent - (rounded - rounder)), scale, 1.0);
  double result = ptx::rough_reciprocal(sum);
#pragma unroll
  for (int step = 0; step < 2; ++step) result = fma(result, fma(-sum, result, 1.0), result);
  return fabs(exponent) > 1020 ? exponent < 0 : result;
}

}  // namespace gemm
