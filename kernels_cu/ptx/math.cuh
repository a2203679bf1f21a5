// Arithmetic that C++ has no word for.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// Within 2 units in the last place. Subnormal results are flushed to zero.
__device__ __forceinline__ float power_of_two(float exponent) {
  float value;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(exponent));
  return value;
}

// Within 1 unit in the last place. Subnormal results are flushed to zero.
__device__ __forceinline__ float reciprocal(float number) {
  float value;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(number));
  return value;
}

// From and to the upper 32 bits of a double, so good to about 20 bits.
__device__ __forceinline__ double rough_reciprocal(double number) {
  double value;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(value) : "d"(number));
  return value;
}

// Unlike fmaxf, it gives NaN if either is.
__device__ __forceinline__ float larger_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
  float value;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(value) : "f"(a), "f"(b));
  return value;
#else
  return a != a || a > b ? a : b;
#endif
}

// For each half of the pair, 1.0 if its magnitude is under that in `limits`, and otherwise 0.
__device__ __forceinline__ uint32 halves_under(uint32 pair, uint32 limits) {
  asm("{ abs.f16x2 %0, %0; set.lt.f16x2.f16x2 %0, %0, %1; }" : "+r"(pair) : "r"(limits));
  return pair;
}

}  // namespace gemm::ptx
