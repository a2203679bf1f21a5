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

// Unlike fmaxf, it gives NaN if either is. For sm_80 and later.
__device__ __forceinline__ float larger_or_nan(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

}  // namespace gemm::ptx
