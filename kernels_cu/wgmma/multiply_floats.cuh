// sgemm's main loops: three products of split floats.
#pragma once

#include "common/parts.cuh"
#include "wgmma/consumer.cuh"

namespace gemm::wgmma {

// The three products of split floats. The small go first, while the sum is too small to truncate
// them.
template <class X, class P>
__device__ __forceinline__ void queue_three(Consumer<P>& consumer, typename P::Sums& sums,
                                            const X& high, const X& low) {
  const Descriptor<> y(consumer.shared.stages[consumer.cursor.stage].y[0]);
  consumer.in_turn([&] {
    queue<P>(sums, low, y, false);
    queue<P>(sums, high, y + P::y_bytes, true);
    queue<P>(sums, high, y, true);
  });
}

// Ends a step, and undoes the scaling of common/halves.cuh.
template <class P>
__device__ __forceinline__ void add_scaled(Consumer<P>& consumer, typename P::Sums& sums,
                                           typename P::Sums& step_sums, float upper, float lower) {
  const float* scales = consumer.shared.scales[consumer.cursor.stage].y;
  Vector<float, 2> y[P::tile_y / 8];
#pragma unroll
  for (int i = 0; i < P::tile_y / 8; ++i) {
    y[i] =
        *reinterpret_cast<const Vector<float, 2>*>(scales + P::column_of(consumer.thread, 4 * i));
  }
  __syncwarp();  // one lane releases the stage for the whole warp
  ptx::wgmma_wait<0>();
  ptx::pin(step_sums);
  consumer.release(consumer.cursor.stage);
#pragma unroll
  for (int i = 0; i < P::tile_y / 2; ++i) {
    sums[i] = fmaf(step_sums[i], (i / 2 % 2 ? lower : upper) * y[i / 4][i % 2], sums[i]);
  }
}

// fp16x3.
template <bool XKMajor, class P>
__device__ __forceinline__ void multiply_halves(Consumer<P>& consumer, typename P::Sums& sums,
                                                int steps) {
  static_assert(P::strips == 1, "two sets of sums leave registers for one strip");
  const int first_row = P::first_row(consumer.index, 0),
            row = first_row + P::row_of(consumer.thread, 0);
#pragma unroll 1
  for (int step = 0; step < steps; ++step, consumer.cursor.advance()) {
    const auto& stage = consumer.wait_for_stage();
    typename P::Sums step_sums;
    const auto& scales = consumer.shared.scales[consumer.cursor.stage];
    if constexpr (P::feed == Feed::splitting) {
      float values[2][16];
      load_floats<XKMajor>(values, stage.x, row, consumer.thread % 32);
      const SplitRows x(values, consumer.counts);
      queue_three(consumer, step_sums, x.high, x.low);
      // At once: the compiler may give x's registers to other work while they are being read.
      ptx::wgmma_wait<0>();
      add_scaled(consumer, sums, step_sums, x.scales[0], x.scales[1]);
    } else {
      const Descriptor<> x(stage.x[0] + first_row * row_bytes);
      queue_three(consumer, step_sums, x, x + P::x_bytes);
      add_scaled(consumer, sums, step_sums, scales.x[row],
                 scales.x[first_row + P::row_of(consumer.thread, 1)]);
    }
  }
}

// tf32x3.
template <bool XKMajor, class P>
__device__ __forceinline__ void multiply_parts(Consumer<P>& consumer, typename P::Sums& sums,
                                               int steps) {
  static_assert(P::strips == 1, "two sets of sums leave registers for one strip");
  const int row = P::first_row(consumer.index, 0) + consumer.thread / 32 * 16;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, consumer.cursor.advance()) {
    const auto& stage = consumer.wait_for_stage();
    Fragments high, low;
#pragma unroll
    for (int i = 0; i < instructions_per_step; ++i) {
      if constexpr (XKMajor) {
        load_k_major(high[i], stage.x[0], row, i, consumer.thread % 32);
      } else {
        load_transposed<typename P::Input>(high[i], stage.x[0], row, i, consumer.thread % 32);
      }
    }
#pragma unroll
    for (int i = 0; i < instructions_per_step; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const Parts parts(high[i][j]);
        high[i][j] = parts.high, low[i][j] = parts.low;
      }
      ptx::pin(high[i]), ptx::pin(low[i]);
    }
    ptx::wait(&consumer.shared.converted[consumer.cursor.stage], consumer.cursor.parity);
    typename P::Sums step_sums;
    queue_three(consumer, step_sums, high, low);
    ptx::wgmma_wait<0>();
    ptx::pin(step_sums);
    consumer.release(consumer.cursor.stage);
#pragma unroll
    for (int i = 0; i < P::tile_y / 2; ++i) sums[i] += step_sums[i];
  }
}

// Ends tf32x3: see common/parts.cuh.
template <class P>
__device__ __forceinline__ void unscale_and_repair(Consumer<P>& consumer, typename P::Sums& sums,
                                                   const Work& work) {
  float doubts[2] = {};  // NaN if a sum is not finite
#pragma unroll
  for (int i = 0; i < P::tile_y / 2; ++i) {
    doubts[i % 2] = fmaf(sums[i], 0, doubts[i % 2]);
    sums[i] *= 1 / (parts_scale * parts_scale);
  }
  if (doubts[0] + doubts[1] != 0) {
    const Windows<float, P::depth> windows(consumer.parameters, work, consumer.parameters.x.k_major,
                                           consumer.parameters.y.k_major);
    // The sums go round through the first, which spares them a variable index.
#pragma unroll 1
    for (int i = 0; i < P::tile_y / 2; ++i) {
      float sum = sums[0];
      const int x = P::first_row(consumer.index, 0) + P::row_of(consumer.thread, i / 2 % 2);
      repair(sum, windows, x, P::column_of(consumer.thread, i), consumer.parameters.fallen_back);
#pragma unroll
      for (int j = 1; j < P::tile_y / 2; ++j) sums[j - 1] = sums[j];
      sums[P::tile_y / 2 - 1] = sum;
    }
  }
  __syncwarp();
}

}  // namespace gemm::wgmma
