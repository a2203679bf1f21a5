// fp16x3's range guard: what the split pass notes, and the verdict that the main loop draws.
//
// A run is 64 consecutive k of one row, scaled so that its largest entry lies in [2^14, 2^15).
// Two halves hold an entry to 2^-22 of itself unless it is `tiny`: non-zero and under 2^-3. Then
// it may be off by 2^-25, and its product by 2^-10. That is harmless if, for each tiny entry, the
// two runs that meet have one k at which neither entry is `small`, under 2^8: that product, at
// least 2^16, is 2^26 times the error. By counting, they have if
//
//   (small + tiny entries of the one run) + (small entries of the other) <= 64.
#pragma once

#include "common/types.cuh"

namespace gemm {

constexpr int run_length = 64;

// A ragged last run reaches back into the one before it, so the guard always judges 64 entries.
__device__ __forceinline__ int start_of_run(int run, int k) {
  return smaller(run * run_length, k - run_length);
}

// The worst counts over some runs of one operand. Runs of zeros lose nothing and are left out.
struct Counts {
  static constexpr int hopeless = 255;  // Inf, NaN, or a scale near the ends of fp32's range
  int small;
  int small_and_tiny;  // over the runs that have a tiny entry

  __device__ __forceinline__ void include(Counts other) {
    *this = {larger(small, other.small), larger(small_and_tiny, other.small_and_tiny)};
  }
};

struct Census {
  Counts x, y;

  __device__ __forceinline__ bool is_safe() const {
    return x.small_and_tiny + y.small <= run_length && y.small_and_tiny + x.small <= run_length;
  }
};

struct SplitOperand {
  float* scales;  // one line for each batch and step of k, with one scale for each row
  int64 line_length;

  __device__ float* scale(int64 line, int row) const { return scales + line * line_length + row; }
};

struct SplitOperands {
  static constexpr int most_blocks = 512;

  SplitOperand x, y;
  uint32* censuses;  // as four bytes; one for each block of the split pass, so none needs zeroing
  int blocks;        // a multiple of 4

  // For a whole warp to call.
  __device__ __forceinline__ Census census() const {
    int worst[4] = {};
#pragma unroll
    for (int round = 0; round < most_blocks / 128; ++round) {
      const int first = smaller(round * 128 + threadIdx.x % 32 * 4, blocks - 4);
      const auto words = *reinterpret_cast<const Vector<uint32, 4>*>(censuses + first);
#pragma unroll
      for (int i = 0; i < 16; ++i)
        worst[i % 4] = larger(worst[i % 4], words[i / 4] >> i % 4 * 8 & 255);
    }
#pragma unroll
    for (int& count : worst) count = __reduce_max_sync(~0u, count);
    return {{worst[0], worst[1]}, {worst[2], worst[3]}};
  }
};

}  // namespace gemm
