// The arithmetic of each input type: one sum, to which products of words are added.
#pragma once

#include "ptx/mma.cuh"
#include "simt/panel.cuh"

namespace gemm::simt {

template <class Input>
struct Total {
  Sum<Input> sum;

  __device__ __forceinline__ void add(Word<Input> x, Word<Input> y, bool ends_step) {
    if constexpr (same<Input, int8>) {
      sum = ptx::dot_bytes(x, y, sum);
    } else if constexpr (same<Input, half>) {
      // A long sum in fp16 would stop growing, so it is emptied into fp32 after every step.
      halves = ptx::fma_halves(x, y, halves);
      if (ends_step) {
        sum += ptx::half_to_float(halves) + ptx::half_to_float(halves >> 16);
        halves = 0;
      }
    } else if constexpr (same<Input, float>) {
      sum = fmaf(x, y, sum);
    } else {
      sum = fma(x, y, sum);
    }
  }

  uint32 halves;  // only for half: this step's sums over even and over odd k
};

}  // namespace gemm::simt
