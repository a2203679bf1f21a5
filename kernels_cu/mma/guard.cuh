// tf32x3's guard. Whatever the split cannot represent leaves its sums Inf or NaN, so the main loop
// needs no test: such sums are done again in plain fp32, which alone decides where Inf and NaN go.
#pragma once

#include "common/window.cuh"

namespace gemm::mma {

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

}  // namespace gemm::mma
