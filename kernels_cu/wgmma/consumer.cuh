// A consumer: one warpgroup that multiplies its strips of each stage.
#pragma once

#include "common/halves.cuh"
#include "ptx/wgmma.cuh"
#include "wgmma/operands.cuh"

namespace gemm::wgmma {

template <class P>
struct Consumer {
  using Input = typename P::Input;
  using Sums = typename P::Scalar[P::tile_y / 2];

  typename P::Shared& shared;
  const Parameters<typename P::Scalar>& parameters;
  int index;   // among the block's consumers
  int thread;  // in the warpgroup
  Cursor<P::stages> cursor = {};
  Counts counts = {};  // of the runs of X that it has split
  float x_scales[2];   // of its two rows, in this step

  __device__ __forceinline__ void multiply(Sums (&sums)[P::strips], int steps) {
    if constexpr (P::promotes || P::feed == Feed::registers) {
      multiply_in_turns(sums, steps);
    } else if constexpr (sizeof(Input) != 2) {
      multiply_back_to_back<true, true>(sums, steps);
    } else if (parameters.x.k_major) {
      parameters.y.k_major ? multiply_back_to_back<true, true>(sums, steps)
                           : multiply_back_to_back<true, false>(sums, steps);
    } else {
      parameters.y.k_major ? multiply_back_to_back<false, true>(sums, steps)
                           : multiply_back_to_back<false, false>(sums, steps);
    }
  }

  // Call once, before all else.
  __device__ __forceinline__ void begin() {
    if (index == 1) pass_turn();
  }

 private:
  static constexpr int turn_barriers = 4;  // after the block's and the writers'

  __device__ __forceinline__ int first_row(int strip) const {
    return (index * P::strips + strip) * 64;
  }

  __device__ __forceinline__ void take_turn() {
    if constexpr (P::takes_turns) ptx::named_barrier(turn_barriers + index, 256);
    ptx::wgmma_fence();
  }

  __device__ __forceinline__ void pass_turn() {
    if constexpr (P::takes_turns) ptx::arrive_at_named_barrier(turn_barriers + 1 - index, 256);
  }

  // One step is always queued behind the one that runs, so the tensor cores never wait.
  template <bool XKMajor, bool YKMajor>
  __device__ __forceinline__ void multiply_back_to_back(Sums (&sums)[P::strips], int steps) {
    int previous = 0, step = 0;
#pragma unroll 1
    do {
      const auto& stage = wait_for_stage();
      const Descriptor<YKMajor> y(stage.y[0]);
      ptx::wgmma_fence();
#pragma unroll
      for (int i = 0; i < instructions_per_step; ++i) {
#pragma unroll
        for (int strip = 0; strip < P::strips; ++strip) {
          const Descriptor<XKMajor> x(stage.x[0] + first_row(strip) * row_bytes);
          ptx::wgmma<Input, !XKMajor, !YKMajor>(sums[strip], x[i], y[i], step > 0 || i > 0);
        }
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      if (step > 0) release(previous);
      previous = cursor.stage;
      cursor.advance();
    } while (++step < steps);
    ptx::wgmma_wait<0>();
    release(previous);
#pragma unroll
    for (Sums& strip : sums) ptx::pin(strip);
  }

  // Each step needs work on its registers before or after the tensor cores have them. The two
  // consumers fall into turns: while one does that work, the other's instructions run.
  __device__ __forceinline__ void multiply_in_turns(Sums (&sums)[P::strips], int steps) {
#pragma unroll
    for (Sums& strip : sums) {
#pragma unroll
      for (auto& sum : strip) sum = 0;
    }
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance()) {
      const auto& stage = wait_for_stage();
#pragma unroll
      for (int strip = 0; strip < P::strips; ++strip) {
        const int row = first_row(strip);
        const bool is_last = strip == P::strips - 1;
        if constexpr (P::promotes) {
          Sums step_sums;
          start(step_sums, stage, row);
          if constexpr (P::has_halves) {
            add_scaled(sums[strip], step_sums, is_last);
          } else {
            finish(step_sums, is_last);
#pragma unroll
            for (int i = 0; i < P::tile_y / 2; ++i) sums[strip][i] += step_sums[i];
          }
        } else {
          start(sums[strip], stage, row);
          finish(sums[strip], is_last);
        }
      }
    }
  }

  // Queues one strip's instructions for one step.
  __device__ __forceinline__ void start(Sums& sums, const typename P::Stage& stage, int row) {
    const Descriptor<> y(stage.y[0]);
    auto queue = [&](const auto& x, const Descriptor<>& y, bool accumulate) {
#pragma unroll
      for (int i = 0; i < instructions_per_step; ++i) {
        ptx::wgmma<Input>(sums, x[i], y[i], accumulate || i > 0);
      }
    };
    // The small terms go first, while the sum is too small to truncate them.
    auto queue_halves = [&](const auto& high, const auto& low) {
      take_turn();
      queue(low, y, false);
      queue(high, Descriptor<>(stage.y[P::planes - 1]), true);
      queue(high, y, true);
    };
    if constexpr (P::feed == Feed::splitting) {
      uint32 high[instructions_per_step][4], low[instructions_per_step][4];
      split(high, low, stage, row);
      queue_halves(high, low);
    } else if constexpr (P::feed == Feed::split) {
      queue_halves(Descriptor<>(stage.x[0] + row * row_bytes),
                   Descriptor<>(stage.x[1] + row * row_bytes));
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        x_scales[i] = shared.scales[cursor.stage].x[row + P::row_of(thread, i)];
      }
    } else if constexpr (P::feed == Feed::registers) {
      uint32 x[instructions_per_step][4];
#pragma unroll
      for (int i = 0; i < instructions_per_step; ++i) {
        load_transposed<Input>(x[i], stage.x[0], row + thread / 32 * 16, i, thread % 32);
        ptx::pin(x[i]);
      }
      take_turn();
      queue(x, y, !P::promotes);
    } else {
      take_turn();
      queue(Descriptor<>(stage.x[0] + row * row_bytes), y, false);
    }
    ptx::wgmma_commit();
    pass_turn();
  }

  template <class Fragments>
  __device__ __forceinline__ void split(Fragments& high, Fragments& low,
                                        const typename P::Stage& stage, int row) {
    float values[2][16];
    load_floats(values, stage.x, parameters.x.k_major, row + P::row_of(thread, 0), thread % 32);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Halves<4> quarter(values[half]);
      counts.include(quarter.counts);
      x_scales[half] = quarter.scale;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        high[i / 2][i % 2 * 2 + half] = quarter.high[i];
        low[i / 2][i % 2 * 2 + half] = quarter.low[i];
      }
    }
#pragma unroll
    for (int i = 0; i < instructions_per_step; ++i) ptx::pin(high[i]), ptx::pin(low[i]);
  }

  __device__ __forceinline__ void finish(Sums& sums, bool is_last_strip) {
    ptx::wgmma_wait<0>();
    ptx::pin(sums);
    if (is_last_strip) release(cursor.stage);
  }

  // Undoes the scaling of common/halves.cuh. The scales are read while the instructions run.
  __device__ __forceinline__ void add_scaled(Sums& sums, Sums& step_sums, bool is_last) {
    const auto& scales = shared.scales[cursor.stage];
    Vector<float, 2> y[P::tile_y / 8];
#pragma unroll
    for (int i = 0; i < P::tile_y / 8; ++i) {
      y[i] = *reinterpret_cast<const Vector<float, 2>*>(scales.y + P::column_of(thread, 4 * i));
    }
    __syncwarp();  // one lane releases the stage for the whole warp
    finish(step_sums, is_last);
#pragma unroll
    for (int i = 0; i < P::tile_y / 2; ++i) {
      sums[i] = fmaf(step_sums[i], x_scales[i / 2 % 2] * y[i / 4][i % 2], sums[i]);
    }
  }

  __device__ __forceinline__ const typename P::Stage& wait_for_stage() {
    ptx::wait(&shared.full[cursor.stage], cursor.parity);
    return shared.stages[cursor.stage];
  }

  // Both producers of a pair write into this stage, so both must hear that it is free.
  __device__ __forceinline__ void release(int stage) {
    const int lane = thread % 32;
    if (parameters.schedule.paired) {
      if (lane < 2) ptx::arrive_in_block(&shared.empty[stage], lane);
    } else if (lane == 0) {
      ptx::arrive(&shared.empty[stage]);
    }
  }
};

}  // namespace gemm::wgmma
