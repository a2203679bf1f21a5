// wgmma reads Y only from shared memory, and tf32 only k-major. So the warps beside the producer
// transpose each stage's floats there, and make tf32x3's parts. The operands are read just once.
#pragma once

#include "common/parts.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

constexpr int converter_warps = 3;

template <class P>
struct Converter {
  typename P::Shared& shared;
  int turn;  // how many boxes come before this warp's next
  int lane;
  Cursor<P::stages> cursor = {};

  template <bool KMajor>
  __device__ __forceinline__ void convert(int steps) {
    constexpr int boxes = P::y_bytes / box_bytes;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance(), turn -= boxes) {
      ptx::wait(&shared.full[cursor.stage], cursor.parity);
#pragma unroll 1
      for (; turn < boxes; turn += converter_warps) {
        convert_box<KMajor>(shared.stages[cursor.stage].y[0] + turn * box_bytes);
      }
      ptx::fence_async_proxy();
      __syncwarp();
      if (lane == 0) ptx::arrive(&shared.converted[cursor.stage]);
    }
  }

 private:
  static constexpr int box_bytes = P::depth * row_bytes;

  // A lane takes one row. The high parts replace the floats, and the low ones go in the next plane.
  template <bool KMajor>
  __device__ __forceinline__ void convert_box(char* box) {
    using Unit = Vector<uint32, 4>;
    Unit floats[P::depth / 4];
#pragma unroll
    for (int k = 0; k < P::depth; k += KMajor ? 4 : 1) {
      if constexpr (KMajor) {
        floats[k / 4] = *reinterpret_cast<const Unit*>(box + swizzled(lane, 4 * k));
      } else {
        floats[k / 4][k % 4] = *reinterpret_cast<const uint32*>(box + swizzled(k, 4 * lane));
      }
    }
    __syncwarp();
#pragma unroll
    for (int unit = 0; unit < P::depth / 4; ++unit) {
      char* place = box + swizzled(lane, 16 * unit);
      Unit high = floats[unit];
      if constexpr (P::has_parts) {
        Unit low;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const Parts parts(floats[unit][i]);
          high[i] = parts.high, low[i] = parts.low;
        }
        *reinterpret_cast<Unit*>(place + P::y_bytes) = low;
      }
      *reinterpret_cast<Unit*>(place) = high;
    }
  }
};

}  // namespace gemm::wgmma
