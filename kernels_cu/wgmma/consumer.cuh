// A consumer: one warpgroup that multiplies its strips of each stage.
#pragma once

#include "common/parts.cuh"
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
    if constexpr (P::promotes || P::through_registers || P::has_doubles) {
#pragma unroll
      for (Sums& strip : sums) {
#pragma unroll
        for (auto& sum : strip) sum = 0;
      }
    }
    P::with_majors(parameters, [&](auto x, auto y) {
      constexpr bool x_k_major = decltype(x)::value, y_k_major = decltype(y)::value;
      if constexpr (P::has_doubles) {
        multiply_doubles<x_k_major, y_k_major>(sums, steps);
      } else if constexpr (P::has_halves) {
        multiply_halves<x_k_major>(sums[0], steps);
      } else if constexpr (P::has_parts) {
        multiply_parts<x_k_major>(sums[0], steps);
      } else if constexpr (P::promotes || P::through_registers) {
        multiply_stepwise(sums, steps);
      } else {
        multiply_back_to_back<x_k_major, y_k_major>(sums, steps);
      }
    });
  }

  // Ends tf32x3: see common/parts.cuh.
  __device__ __forceinline__ void unscale_and_repair(Sums& sums, const Work& work) {
    float doubts[2] = {};  // NaN if a sum is not finite
#pragma unroll
    for (int i = 0; i < P::tile_y / 2; ++i) {
      doubts[i % 2] = fmaf(sums[i], 0, doubts[i % 2]);
      sums[i] *= 1 / (parts_scale * parts_scale);
    }
    if (doubts[0] + doubts[1] != 0) {
      const Windows<float, P::depth> windows(parameters, work, parameters.x.k_major,
                                             parameters.y.k_major);
      // The sums go round through the first, which spares them a variable index.
#pragma unroll 1
      for (int i = 0; i < P::tile_y / 2; ++i) {
        float sum = sums[0];
        const int x = P::first_row(index, 0) + P::row_of(thread, i / 2 % 2);
        repair(sum, windows, x, P::column_of(thread, i), parameters.fallen_back);
#pragma unroll
        for (int j = 1; j < P::tile_y / 2; ++j) sums[j - 1] = sums[j];
        sums[P::tile_y / 2 - 1] = sum;
      }
    }
    __syncwarp();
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

  // fp16x3.
  template <bool XKMajor>
  __device__ __forceinline__ void multiply_halves(Sums& sums, int steps) {
    static_assert(P::strips == 1, "two sets of sums leave registers for one strip");
    const int first_row = P::first_row(index, 0), row = first_row + P::row_of(thread, 0);
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance()) {
      const auto& stage = wait_for_stage();
      Sums step_sums;
      const auto& scales = shared.scales[cursor.stage];
      if constexpr (P::feed == Feed::splitting) {
        float values[2][16];
        load_floats<XKMajor>(values, stage.x, row, thread % 32);
        const SplitRows x(values, counts);
        queue_three(step_sums, x.high, x.low);
        // At once: the compiler may give x's registers to other work while they are being read.
        ptx::wgmma_wait<0>();
        add_scaled(sums, step_sums, x.scales[0], x.scales[1]);
      } else {
        const Descriptor<> x(stage.x[0] + first_row * row_bytes);
        queue_three(step_sums, x, x + P::x_bytes);
        add_scaled(sums, step_sums, scales.x[row], scales.x[first_row + P::row_of(thread, 1)]);
      }
    }
  }

  // tf32x3.
  template <bool XKMajor>
  __device__ __forceinline__ void multiply_parts(Sums& sums, int steps) {
    static_assert(P::strips == 1, "two sets of sums leave registers for one strip");
    const int row = P::first_row(index, 0) + thread / 32 * 16;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, cursor.advance()) {
      const auto& stage = wait_for_stage();
      Fragments high, low;
#pragma unroll
      for (int i = 0; i < instructions_per_step; ++i) {
        if constexpr (XKMajor) {
          load_k_major(high[i], stage.x[0], row, i, thread % 32);
        } else {
          load_transposed<Input>(high[i], stage.x[0], row, i, thread % 32);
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
      ptx::wait(&shared.converted[cursor.stage], cursor.parity);
      Sums step_sums;
      queue_three(step_sums, high, low);
      ptx::wgmma_wait<0>();
      ptx::pin(step_sums);
      release(cursor.stage);
#pragma unroll
      for (int i = 0; i < P::tile_y / 2; ++i) sums[i] += step_sums[i];
    }
  }

  // The three products of split floats. The small go first, while the sum is too small to truncate
  // them.
  template <class X>
  __device__ __forceinline__ void queue_three(Sums& sums, const X& high, const X& low) {
    const Descriptor<> y(shared.stages[cursor.stage].y[0]);
    in_turn([&] {
      queue(sums, low, y, false);
      queue(sums, high, y + P::y_bytes, true);
      queue(sums, high, y, true);
    });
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

  // There is no wgmma for doubles, so each warp runs mma on its 16 rows of each strip. A step is
  // cut into pieces, half its k by up to 32 rows of Y: one is loaded while another is multiplied.
  template <bool XKMajor, bool YKMajor>
  __device__ __forceinline__ void multiply_doubles(Sums (&sums)[P::strips], int steps) {
    constexpr int width = smaller(P::tile_y, 32), groups = P::tile_y / width, pieces = 2 * groups;
    const int lane = thread % 32,
              warp_bytes = (P::first_row(index, 0) + thread / 32 * 16) * row_bytes;
    const Doubles<XKMajor> places_x(lane);
    const Doubles<YKMajor> places_y(lane);
    double x[2][P::strips][4];
    Vector<double, 2> y[2][width / 8];
    auto load = [&](int piece) {
      const auto& stage = shared.stages[cursor.stage];
      const int half = piece / groups, group = piece % groups;
#pragma unroll
      for (int i = 0; i < (group == 0) * 4 * P::strips; ++i) {
        // One at a time: a wide load would put neighbours in the wrong registers.
        const volatile double* place =
            places_x.at(stage.x[0] + warp_bytes, i / 4 * 64 + i % 2 * 8, half, i / 2 % 2);
        x[half][i / 4][i % 4] = *place;
      }
#pragma unroll
      for (int j = 0; j < width / 8; ++j) {
        auto at = [&](int i) { return places_y.at(stage.y[0], group * width + 8 * j, half, i); };
        using Pair = Vector<double, 2>;
        y[piece % 2][j] = YKMajor ? *reinterpret_cast<const Pair*>(at(0)) : Pair{*at(0), *at(1)};
      }
    };
    auto multiply_piece = [&](int piece) {
#pragma unroll
      for (int i = 0; i < P::strips * width / 8; ++i) {
        const int strip = i / (width / 8), j = i % (width / 8);
        double* first = sums[strip] + piece % groups * width / 2 + 4 * j;
        double four[] = {first[0], first[1], first[2], first[3]};
        ptx::mma<double>(four, x[piece / groups][strip], y[piece % 2][j].values);
#pragma unroll
        for (int n = 0; n < 4; ++n) first[n] = four[n];
      }
    };

    if constexpr (P::alternates) take_turn();
    wait_for_stage();
    load(0);
#pragma unroll 1
    for (int left = steps; left > 0; --left) {
#pragma unroll
      for (int piece = 0; piece + 1 < pieces; ++piece) {
        load(piece + 1);
        multiply_piece(piece);
      }
      __syncwarp();
      release(cursor.stage);
      cursor.advance();
      if (left > 1) wait_for_stage();
      load(0);  // after the last step, of no use
      multiply_piece(pieces - 1);
    }
    if constexpr (P::alternates) pass_turn();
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
