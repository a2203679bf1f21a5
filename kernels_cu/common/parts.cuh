// tf32x3: tensor cores have no fp32, so a float is split into two tf32s, of 11 bits each.
//
// Both parts are scaled by 2^23. That costs nothing, and makes even the pieces of a subnormal
// float normal, so no input is too small. Inputs over 2^92 and sums over 2^82 overflow instead, and
// end as Inf or NaN, as they do for an Inf or NaN input. So a main loop needs no test: such sums
// are done again in plain fp32, which alone decides where Inf and NaN go.
#pragma once

#include "common/window.cuh"

namespace gemm {

constexpr float parts_scale = 0x1p23f;

struct Parts {
  uint32 high, low;

  // Veltkamp's split: (2^13 + 1) x, rounded, less 2^13 x, is x rounded to 11 bits.
  __device__ __forceinline__ explicit Parts(uint32 bits) {
    const float x = __uint_as_float(bits);
    const float rounded = fmaf(x, -8192 * parts_scale, x * (8193 * parts_scale));
    high = __float_as_uint(rounded);
    low = __float_as_uint(fmaf(x, parts_scale, -rounded));
  }
};

// Slow, and rare. `sum` is that of row x of X and row y of Y, over the windows' k.
template <int Depth>
__device__ __forceinline__ void repair(float& sum, const Windows<float, Depth>& windows, int x,
                                       int y, int* fallen_back) {
  if (sum * 0 == 0 || x >= windows.x.rows || y >= windows.y.rows) return;
  float plain = 0;
#pragma unroll 4
  for (int k = 0; k < windows.x.depth; ++k) {
    plain = fmaf(*windows.x.at(x, k), *windows.y.at(y, k), plain);
  }
  sum = plain;
  *fallen_back = 1;
}

}  // namespace gemm
