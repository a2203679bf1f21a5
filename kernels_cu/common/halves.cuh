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
  Counts counts;

  // The first `dropped` values count for the scale and the guard, and then become zeros.
  __device__ __forceinline__ explicit Halves(const float (&values)[count], int dropped = 0) {
    float own_largest = 0;
#pragma unroll
    for (float value : values) own_largest = ptx::larger_or_nan(own_largest, fabsf(value));
    const int largest =
        over_run(__float_as_int(own_largest), [](int a, int b) { return larger(a, b); });
    // Within this range the product of two scales is a normal number, and no sum overflows.
    const int exponent = largest ? (largest >> 23) - 127 : 0;
    const bool is_in_range = -49 <= exponent && exponent <= 49;
    const float factor = __uint_as_float(uint32(127 + 14 - exponent) << 23);
    scale = __uint_as_float(uint32(127 - 14 + exponent) << 23);

    // Counting takes the high halves, two at a time. To round up to a limit loses nothing.
    constexpr uint32 ones = 0x3c003c00, small_limits = 0x5c005c00, tiny_limits = 0x30003000;
    uint32 smalls = 0, maybe_tiny = 0;
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const float first = values[2 * i] * factor, second = values[2 * i + 1] * factor;
      high[i] = narrow_pair<half>(first, second);
      low[i] = narrow_pair<half>(first - ptx::half_to_float(high[i] & 0xffff),
                                 second - ptx::half_to_float(high[i] >> 16));
      smalls = ptx::fma_halves(ptx::halves_under(high[i], small_limits), ones, smalls);
      maybe_tiny |= ptx::halves_under(high[i], tiny_limits);
    }
    int tally = ptx::half_to_float(smalls & 0xffff) + ptx::half_to_float(smalls >> 16);
    if (maybe_tiny) {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        if (values[i] != 0 && (high[i / 2] >> i % 2 * 16 & 0x7fff) < uint16(tiny_limits))
          tally += 1 << 8;
      }
    }
    tally = over_run(tally, [](int a, int b) { return a + b; });
    const int small = largest ? tally & 255 : 0, tiny = tally >> 8;
    counts = {small, !is_in_range ? Counts::hopeless : tiny ? small + tiny : 0};

    if (dropped <= 0) return;
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const uint32 kept = dropped > 2 * i + 1 ? 0 : dropped > 2 * i ? 0xffff0000 : ~0u;
      high[i] &= kept, low[i] &= kept;
    }
  }

 private:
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
