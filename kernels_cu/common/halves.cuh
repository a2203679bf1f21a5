// fp16x3's split. A run of 64 floats becomes a power-of-two scale, 64 halves that hold the leading
// bits and 64 that hold the next. See common/guard.cuh for what can go wrong.
#pragma once

#include "common/guard.cuh"
#include "ptx/math.cuh"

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

    int tally = 0;
    float scaled[count];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      scaled[i] = values[i] * factor;
      if (fabsf(scaled[i]) < 256.f) tally += 1;
      if (fabsf(scaled[i]) < 0.125f && values[i] != 0) tally += 1 << 8;
      if (i < dropped) scaled[i] = 0;
    }
    tally = over_run(tally, [](int a, int b) { return a + b; });
    const int small = largest ? tally & 255 : 0, tiny = tally >> 8;
    counts = {small, !is_in_range ? Counts::hopeless : tiny ? small + tiny : 0};

#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      high[i] = narrow_pair<half>(scaled[2 * i], scaled[2 * i + 1]);
      low[i] = narrow_pair<half>(scaled[2 * i] - ptx::half_to_float(high[i] & 0xffff),
                                 scaled[2 * i + 1] - ptx::half_to_float(high[i] >> 16));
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
