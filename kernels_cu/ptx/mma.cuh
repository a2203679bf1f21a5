// Multiply-accumulate instructions: a warp's on tensor cores, and a thread's on packed words.
#pragma once

#include "common/types.cuh"

namespace gemm::ptx {

// d (16 x 8) += a (16 x 32 bytes) * b (8 x 32 bytes), for half, bfloat16, tf32, e4m3 and int8.
// With g = lane / 4 and t = lane % 4, and k counted in 32-bit words:
//   a[i] is row g + 8 * (i % 2), word t + 4 * (i / 2);
//   b[i] is row g, word t + 4 * i;
//   d[i] is a's row g + 8 * (i / 2) times b's row 2 * t + i % 2.
template <class Input, class Scalar>
__device__ __forceinline__ void mma(Scalar (&d)[4], const uint32 (&a)[4], const uint32 (&b)[2]) {
#define GEMM_MMA(shape, bind)                                        \
  asm("mma.sync.aligned." shape                                      \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, " \
      "%3};"                                                         \
      : bind(d[0]), bind(d[1]), bind(d[2]), bind(d[3])               \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (same<Input, half>) {
    GEMM_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  } else if constexpr (same<Input, bfloat16>) {
    GEMM_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  } else if constexpr (same<Input, tf32>) {
    GEMM_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  } else if constexpr (same<Input, e4m3>) {
    GEMM_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
  } else {
    GEMM_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  }
#undef GEMM_MMA
}

// The same layout with a double for a word: m16n8k8. Before Hopper there is only m8n8k4.
template <class Input>
__device__ __forceinline__ void mma(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d[i % 2 * 2]), "+d"(d[i % 2 * 2 + 1])
        : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

// a * b + c on each of two halves, rounded once to nearest even.
__device__ __forceinline__ uint32 fma_halves(uint32 a, uint32 b, uint32 c) {
  asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

// c plus the four products of signed bytes.
__device__ __forceinline__ int dot_bytes(uint32 a, uint32 b, int c) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

}  // namespace gemm::ptx
