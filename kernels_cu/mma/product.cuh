// The arithmetic of each input type: sums += a fragment of X times a fragment of Y.
#pragma once

#include "common/parts.cuh"
#include "mma/panel.cuh"
#include "ptx/mma.cuh"

namespace gemm::mma {

template <class Input>
struct Factor {
  Fragment<Input> words;

  __device__ __forceinline__ void prepare(const Fragment<Input>& fragment) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      words[i] = fragment[i];
      if constexpr (same<Input, tf32>) {
        // Tensor cores drop the last 13 bits, so adding half of that rounds to nearest. The test
        // keeps a NaN from wrapping round to zero.
        if (fabsf(__uint_as_float(words[i])) <= 0x1.fffffep127f) words[i] += 0x1000;
      }
    }
  }
};

template <>
struct Factor<float> {
  Fragment<float> high, low;

  __device__ __forceinline__ void prepare(const Fragment<float>& fragment) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Parts parts(fragment[i]);
      high[i] = parts.high, low[i] = parts.low;
    }
  }
};

// 16 x 8 sums, of all of x's rows and one half of y's.
template <class Input>
__device__ __forceinline__ void multiply(Sum<Input> (&sums)[4], const Factor<Input>& x,
                                         const Factor<Input>& y, int half) {
  // Tensor cores truncate as they add, and for fp8 keep only 14 bits. Where that would show, they
  // start from zero, and the long sum is kept with ordinary additions.
  if constexpr (same<Input, float> || same<Input, e4m3>) {
    float part[4] = {};
    if constexpr (same<Input, float>) {
      // Small terms first. The fourth, low times low, is under 2^-22 of the product.
      ptx::mma<tf32>(part, x.low, {y.high[2 * half], y.high[2 * half + 1]});
      ptx::mma<tf32>(part, x.high, {y.low[2 * half], y.low[2 * half + 1]});
      ptx::mma<tf32>(part, x.high, {y.high[2 * half], y.high[2 * half + 1]});
    } else {
      ptx::mma<Input>(part, x.words, {y.words[2 * half], y.words[2 * half + 1]});
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] += part[i];
  } else {
    ptx::mma<Input>(sums, x.words, {y.words[2 * half], y.words[2 * half + 1]});
  }
}

}  // namespace gemm::mma
