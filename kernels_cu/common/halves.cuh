// fp16x3's split. A run of 64 floats becomes a power-of-two scale, 64 halves that hold the leading
// bits and 64 that hold the next. See common/guard.cuh for what can go wrong.
#pragma once

#include "common/guard.cuh"
#include "ptx/math.cuh"
#include "ptx/mma.cuh"

namespace gemm {

// One lane's share of a run that `Lanes` neighbouring lanes hold between them.
template <int Lanes>
struct Halves {
  static constexpr int count = run_length / Lanes;

  uint32 high[count / 2], low[count / 2];
  float scale;

  // There is no branch in here, so the compiler can interleave two of them.
  __device__ __forceinline__ explicit Halves(const float (&values)[count]) : values(values) {
    float quarters[4];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      quarters[i % 4] =
          i < 4 ? fabsf(values[i]) : ptx::larger_or_nan(quarters[i % 4], fabsf(values[i]));
    }
    const float own_largest = ptx::larger_or_nan(ptx::larger_or_nan(quarters[0], quarters[1]),
                                                 ptx::larger_or_nan(quarters[2], quarters[3]));
    const int largest =
        over_run(__float_as_int(own_largest), [](int a, int b) { return larger(a, b); });
    // Within this range the product of two scales is a normal number, and no sum overflows.
    const int exponent = largest ? (largest >> 23) - 127 : 0;
    is_in_range = -49 <= exponent && exponent <= 49;
    const float factor = __uint_as_float(uint32(127 + 14 - exponent) << 23);
    scale = __uint_as_float(uint32(127 - 14 + exponent) << 23);

    // Counting takes the high halves, two at a time. To round up to a limit loses nothing.
    uint32 smalls = 0;
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const float first = values[2 * i] * factor, second = values[2 * i + 1] * factor;
      high[i] = narrow_pair<half>(first, second);
      low[i] = narrow_pair<half>(first - ptx::half_to_float(high[i] & 0xffff),
                                 second - ptx::half_to_float(high[i] >> 16));
      smalls = ptx::fma_halves(ptx::halves_under(high[i], small_limits), ones, smalls);
      tiny_or_zero |= ptx::halves_under(high[i], tiny_limits);
    }
    const int own_small = ptx::half_to_float(smalls & 0xffff) + ptx::half_to_float(smalls >> 16);
    small = over_run(largest ? own_small : 0, [](int a, int b) { return a + b; });
  }

  // For a whole warp to call.
  __device__ __forceinline__ Counts counts() const {
    int tiny = 0;
    if (__any_sync(~0u, tiny_or_zero)) {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        tiny += values[i] != 0 && (high[i / 2] >> i % 2 * 16 & 0x7fff) < uint16(tiny_limits);
      }
      tiny = over_run(tiny, [](int a, int b) { return a + b; });
    }
    return {small, !is_in_range ? Counts::hopeless : tiny ? small + tiny : 0};
  }

  // Makes zeros of this lane's first values.
  __device__ __forceinline__ void drop(int dropped) {
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const uint32 kept = dropped > 2 * i + 1 ? 0 : dropped > 2 * i ? 0xffff0000 : ~0u;
      high[i] &= kept, low[i] &= kept;
    }
  }

 private:
  // Pairs of 1, 2^8 and 2^-3.
  static constexpr uint32 ones = 0x3c003c00, small_limits = 0x5c005c00, tiny_limits = 0x30003000;

  const float (&values)[count];
  bool is_in_range;
  int small;
  uint32 tiny_or_zero = 0;

  template <class Combine>
  static __device__ __forceinline__ int over_run(int value, Combine combine) {
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      value = combine(value, __shfl_xor_sync(~0u, value, distance));
    }
    return value;
  }
};

}  // namespace gemm
