// The main loops of the types that wgmma takes as they are, and the choice among all loops.
#pragma once

#include "wgmma/multiply_doubles.cuh"
#include "wgmma/multiply_floats.cuh"

namespace gemm::wgmma {

// One step is always queued behind the one that runs, so the tensor cores never wait.
template <bool XKMajor, bool YKMajor, class P>
__device__ __forceinline__ void multiply_back_to_back(Consumer<P>& consumer,
                                                      typename P::Sums (&sums)[P::strips],
                                                      int steps) {
  const Descriptor<XKMajor> first_x(consumer.shared.stages[0].x[0] +
                                    P::first_row(consumer.index, 0) * row_bytes);
  const Descriptor<YKMajor> first_y(consumer.shared.stages[0].y[0]);
  constexpr int stage_bytes = sizeof(typename P::Stage);
  // Only tiles that are longer than the ring are staggered, or a turn might be passed twice.
  const bool staggers = P::staggered_steps > 0 && steps > P::stages;
  const int late_step = staggers && consumer.index > 0 ? steps - P::staggered_steps : -1;
  int previous = 0, step = 0;
  if constexpr (P::alternates) consumer.take_turn();
#pragma unroll 1
  do {
    const auto x = first_x + consumer.cursor.stage * stage_bytes;
    const auto y = first_y + consumer.cursor.stage * stage_bytes;
    if (step == late_step) consumer.take_turn();
    consumer.wait_for_stage();
    ptx::wgmma_fence();
#pragma unroll
    for (int strip = 0; strip < P::strips; ++strip) {
      queue<P>(sums[strip], x + strip * 64 * row_bytes, y, step > 0);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
    consumer.release(previous, step > 0);
    previous = consumer.cursor.stage;
    consumer.cursor.advance();
  } while (++step < steps);
  if (P::alternates || (staggers && consumer.index + 1 < P::consumers)) consumer.pass_turn();
  ptx::wgmma_wait<0>();
  consumer.release(previous);
}

// Each step needs work on its registers before or after the tensor cores have them. While one
// consumer does that work, the other's instructions run.
template <class P>
__device__ __forceinline__ void multiply_stepwise(Consumer<P>& consumer,
                                                  typename P::Sums (&sums)[P::strips], int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step, consumer.cursor.advance()) {
    const auto& stage = consumer.wait_for_stage();
#pragma unroll
    for (int strip = 0; strip < P::strips; ++strip) {
      const int row = P::first_row(consumer.index, strip);
      auto run = [&](typename P::Sums& result) {
        const Descriptor<> y(stage.y[0]);
        if constexpr (P::through_registers) {
          Fragments x;
#pragma unroll
          for (int i = 0; i < instructions_per_step; ++i) {
            load_transposed<typename P::Input>(x[i], stage.x[0], row + consumer.thread / 32 * 16, i,
                                               consumer.thread % 32);
            ptx::pin(x[i]);
          }
          consumer.in_turn([&] { queue<P>(result, x, y, !P::promotes); });
        } else {
          consumer.in_turn(
              [&] { queue<P>(result, Descriptor<>(stage.x[0] + row * row_bytes), y, false); });
        }
        ptx::wgmma_wait<0>();
        ptx::pin(result);
        if (strip == P::strips - 1) consumer.release(consumer.cursor.stage);
      };
      if constexpr (P::promotes) {
        typename P::Sums step_sums;
        run(step_sums);
#pragma unroll
        for (int i = 0; i < P::tile_y / 2; ++i) sums[strip][i] += step_sums[i];
      } else {
        run(sums[strip]);
      }
    }
  }
}

template <class P>
__device__ __forceinline__ void multiply(Consumer<P>& consumer, typename P::Sums (&sums)[P::strips],
                                         int all_steps) {
  if constexpr (P::promotes || P::through_registers || P::has_doubles || P::step_stride > 1) {
#pragma unroll
    for (auto& strip : sums) {
#pragma unroll
      for (auto& sum : strip) sum = 0;
    }
  }
  const int steps = consumer.claim(all_steps);
  if (P::step_stride > 1 && steps == 0) return;
  P::with_majors(consumer.parameters, [&](auto x, auto y) {
    constexpr bool x_k_major = decltype(x)::value, y_k_major = decltype(y)::value;
    if constexpr (P::has_doubles) {
      multiply_doubles<x_k_major, y_k_major>(consumer, sums, steps);
    } else if constexpr (P::has_halves) {
      multiply_halves<x_k_major>(consumer, sums[0], steps);
    } else if constexpr (P::has_parts) {
      multiply_parts<x_k_major>(consumer, sums[0], steps);
    } else if constexpr (P::promotes || P::through_registers) {
      multiply_stepwise(consumer, sums, steps);
    } else {
      multiply_back_to_back<x_k_major, y_k_major || P::has_converter>(consumer, sums, steps);
    }
  });
  if constexpr (!P::has_doubles && !P::promotes) {
#pragma unroll
    for (typename P::Sums& strip : sums) ptx::pin(strip);
  }
}

}  // namespace gemm::wgmma
