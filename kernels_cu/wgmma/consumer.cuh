// A consumer: one warpgroup that multiplies its strips of each stage.
#pragma once

#include "ptx/wgmma.cuh"
#include "wgmma/operands.cuh"

namespace gemm::wgmma {

template <class P>
class Consumer {
 public:
  using Input = typename P::Input;
  using Sums = typename P::Scalar[P::tile_y / 2];

  Counts counts = {};  // of the runs of X that it has split

  __device__ __forceinline__ Consumer(typename P::Shared& shared,
                                      const Parameters<typename P::Scalar>& parameters, int index,
                                      int thread)
      : shared(shared), parameters(parameters), index(index), thread(thread) {
    if ((P::takes_turns || P::alternates) && index == 1) pass_turn();
  }

  __device__ __forceinline__ void multiply(Sums (&sums)[P::strips], int steps) {
    if constexpr (P::promotes || P::through_registers) {
#pragma unroll
      for (Sums& strip : sums) {
#pragma unroll
        for (auto& sum : strip) sum = 0;
      }
    }
    if constexpr (P::has_halves) {
      multiply_halves(sums[0], steps);
    } else if constexpr (P::promotes || P::through_registers) {
      multiply_stepwise(sums, steps);
    } else {
      specialise<sizeof(Input) != 2, true>(parameters.x.k_major, [&](auto x) {
        specialise<sizeof(Input) != 2, true>(parameters.y.k_major, [&](auto y) {
          multiply_back_to_back<decltype(x)::value, decltype(y)::value>(sums, steps);
        });
      });
    }
  }

  // Leaves these steps to the other consumer.
  __device__ __forceinline__ void skip(int steps) { cursor.skip(steps); }

 private:
  static constexpr int turn_barriers = 4;  // after the block's and the writers'
  static constexpr int stage_bytes = sizeof(typename P::Stage);

  typename P::Shared& shared;
  const Parameters<typename P::Scalar>& parameters;
  int index;   // among the block's consumers
  int thread;  // in the warpgroup
  Cursor<P::stages> cursor = {};

  // One step is always queued behind the one that runs, so the tensor cores never wait.
  template <bool XKMajor, bool YKMajor>
  __device__ __forceinline__ void multiply_back_to_back(Sums (&sums)[P::strips], int steps) {
    const Descriptor<XKMajor> first_x(shared.stages[0].x[0] + P::first_row(index, 0) * row_bytes);
    const Descriptor<YKMajor> first_y(shared.stages[0].y[0]);
    int previous = 0, step = 0;
    if constexpr (P::alternates) take_turn();
#pragma unroll 1
    do {
      const auto x = first_x + cursor.stage * stage_bytes;
      const auto y = first_y + cursor.stage * stage_bytes;
      wait_for_stage();
      ptx::wgmma_fence();
#pragma unroll
      for (int i = 0; i < instructions_per_step; ++i) {
#pragma unroll
        for (int strip = 0; strip < P::strips; ++strip) {
          ptx::wgmma<Input, !XKMajor, !YKMajor>(sums[strip], (x + strip * 64 * row_bytes)[i], y[i],
                                                step > 0 || i > 0);
        }
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      release(previous, step > 0);
      previous = cursor.stage;
      cursor.advance();
    } while (++step < steps);
    if constexpr (P::alternates) pass_turn();
    ptx::wgmma_wait<0>();
    release(previous);
#pragma unroll
    for (Sums& strip : sums) ptx::pin(strip);
  }

  // Each step needs work on its registers before or after the tensor cores have them. While one
  // consumer does that work, the other's instructions run.
  __device__ __forceinline__ void multiply_stepwise(Sums (&sums)[P::strips], int steps) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance()) {
      const auto& stage = wait_for_stage();
#pragma unroll
      for (int strip = 0; strip < P::strips; ++strip) {
        const int row = P::first_row(index, strip);
        auto run = [&](Sums& result) {
          const Descriptor<> y(stage.y[0]);
          if constexpr (P::through_registers) {
            Fragments x;
#pragma unroll
            for (int i = 0; i < instructions_per_step; ++i) {
              load_transposed<Input>(x[i], stage.x[0], row + thread / 32 * 16, i, thread % 32);
              ptx::pin(x[i]);
            }
            in_turn([&] { queue(result, x, y, !P::promotes); });
          } else {
            in_turn([&] { queue(result, Descriptor<>(stage.x[0] + row * row_bytes), y, false); });
          }
          ptx::wgmma_wait<0>();
          ptx::pin(result);
          if (strip == P::strips - 1) release(cursor.stage);
        };
        if constexpr (P::promotes) {
          Sums step_sums;
          run(step_sums);
#pragma unroll
          for (int i = 0; i < P::tile_y / 2; ++i) sums[strip][i] += step_sums[i];
        } else {
          run(sums[strip]);
        }
      }
    }
  }

  // fp16x3. Where X comes as floats, the next step's is split while this step's instructions run.
  __device__ __forceinline__ void multiply_halves(Sums& sums, int steps) {
    static_assert(P::strips == 1, "two sets of sums leave registers for one strip");
    const int first_row = P::first_row(index, 0), row = first_row + P::row_of(thread, 0);
    SplitRows next;
    auto split_next = [&](const auto& stage) {
      next.load(stage.x, parameters.x.k_major, row, thread % 32, counts);
    };
    if constexpr (P::feed == Feed::splitting) {
      split_next(wait_for_stage());
      release(cursor.stage);  // its shuffles have shown that every lane has read
      cursor.advance();
    }
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance()) {
      const auto& stage = wait_for_stage();
      Sums step_sums;
      // The small terms go first, while the sum is too small to truncate them.
      auto queue_halves = [&](const auto& high, const auto& low) {
        in_turn([&] {
          const Descriptor<> y(stage.y[0]);
          queue(step_sums, low, y, false);
          queue(step_sums, high, y + P::y_bytes, true);
          queue(step_sums, high, y, true);
        });
      };
      const auto& scales = shared.scales[cursor.stage];
      if constexpr (P::feed == Feed::splitting) {
        SplitRows x = next;
        x.pin();
        queue_halves(x.high, x.low);
        if (step + 1 < steps) split_next(stage);
        ptx::wgmma_wait<0>();
        x.pin();
        add_scaled(sums, step_sums, x.scales[0], x.scales[1]);
      } else {
        const Descriptor<> x(stage.x[0] + first_row * row_bytes);
        queue_halves(x, x + P::x_bytes);
        add_scaled(sums, step_sums, scales.x[row], scales.x[first_row + P::row_of(thread, 1)]);
      }
    }
  }

  // Ends a step, and undoes the scaling of common/halves.cuh.
  __device__ __forceinline__ void add_scaled(Sums& sums, Sums& step_sums, float upper,
                                             float lower) {
    const float* scales = shared.scales[cursor.stage].y;
    Vector<float, 2> y[P::tile_y / 8];
#pragma unroll
    for (int i = 0; i < P::tile_y / 8; ++i) {
      y[i] = *reinterpret_cast<const Vector<float, 2>*>(scales + P::column_of(thread, 4 * i));
    }
    __syncwarp();  // one lane releases the stage for the whole warp
    ptx::wgmma_wait<0>();
    ptx::pin(step_sums);
    release(cursor.stage);
#pragma unroll
    for (int i = 0; i < P::tile_y / 2; ++i) {
      sums[i] = fmaf(step_sums[i], (i / 2 % 2 ? lower : upper) * y[i / 4][i % 2], sums[i]);
    }
  }

  // One step's instructions. `x` is a descriptor or fragments.
  template <class X>
  __device__ __forceinline__ void queue(Sums& sums, const X& x, Descriptor<> y, bool accumulate) {
#pragma unroll
    for (int i = 0; i < instructions_per_step; ++i) {
      ptx::wgmma<Input>(sums, x[i], y[i], accumulate || i > 0);
    }
  }

  // Makes what `queues` queues one group, behind the other consumer's.
  template <class Queues>
  __device__ __forceinline__ void in_turn(Queues queues) {
    if constexpr (P::takes_turns) take_turn();
    ptx::wgmma_fence();
    queues();
    ptx::wgmma_commit();
    if constexpr (P::takes_turns) pass_turn();
  }

  __device__ __forceinline__ void take_turn() { ptx::named_barrier(turn_barriers + index, 256); }

  __device__ __forceinline__ void pass_turn() {
    ptx::arrive_at_named_barrier(turn_barriers + 1 - index, 256);
  }

  __device__ __forceinline__ const typename P::Stage& wait_for_stage() {
    ptx::wait(&shared.full[cursor.stage], cursor.parity);
    return shared.stages[cursor.stage];
  }

  // Both producers of a pair write into this stage, so both must hear that it is free.
  __device__ __forceinline__ void release(int stage, bool is_due = true) {
    const int lane = thread % 32;
    if (P::tile_y >= 128 && parameters.schedule.paired) {
      if (is_due && lane < 2) ptx::arrive_in_block(&shared.empty[stage], lane);
    } else if (is_due && lane == 0) {
      ptx::arrive(&shared.empty[stage]);
    }
  }
};

}  // namespace gemm::wgmma
