// The Hopper GEMM: persistent blocks in which one thread feeds a ring of shared-memory stages by
// TMA, and up to three warpgroups multiply them with wgmma. The producer runs ahead into the next
// tile while the consumers write out the last.
#include "wgmma/box_writer.cuh"
#include "wgmma/converter.cuh"
#include "wgmma/multiply.cuh"
#include "wgmma/narrow_writer.cuh"
#include "wgmma/producer.cuh"
#include "wgmma/wide_writer.cuh"

namespace gemm::wgmma {

template <class P>
__global__ void __launch_bounds__(P::threads, 1)
    gemm(const __grid_constant__ ptx::TensorMap x_map, const __grid_constant__ ptx::TensorMap y_map,
         const __grid_constant__ ptx::TensorMap c_map,
         const __grid_constant__ Parameters<typename P::Scalar> parameters,
         const __grid_constant__ SplitOperands split, int stores_boxes) {
  auto& shared = *reinterpret_cast<typename P::Shared*>(ptx::kept_dynamic_shared());
  const Schedule& schedule = parameters.schedule;
  // The shuffle shows the compiler that a warp agrees on this, so descriptors stay in uniform
  // registers.
  const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0), warpgroup = warp / 4;

  // For every thread to call once. False if there is nothing to do.
  auto begin = [&] {
    schedule.group.size > 1 ? ptx::cluster_barrier() : ptx::named_barrier(0, P::threads);
    ptx::wait_for_previous_grid();
    ptx::allow_next_grid();
    if (P::feed != Feed::split || split.census().is_safe()) return true;
    if (threadIdx.x == 0) *parameters.fallen_back = 1;
    return false;
  };

  if (warpgroup == P::consumers) {
    // The first copy is what all else waits for, so it is made ready while the barriers are.
    if (warp % 4 == 0 && ptx::is_elected()) {
      ptx::prefetch(&x_map);
      ptx::prefetch(&y_map);
    }
    int item = blockIdx.x;
    Work work = schedule[item];
    if (!begin()) return;
    if constexpr (P::trades_registers) ptx::release_registers<P::producer_registers>();
    if (warp % 4 == 0 && ptx::is_elected()) {
      Producer<P> producer{shared, parameters, x_map, y_map, split};
      for (;; work = schedule[item]) {
        producer.load(work);
        if ((item += gridDim.x) >= schedule.items) break;
      }
      if (schedule.group.size > 1) producer.outlast_group();
    }
    if constexpr (P::has_converter) {
      if (warp % 4 == 0 || !P::converts(parameters)) return;
      Converter<P> converter{shared, warp % 4 - 1, int(threadIdx.x % 32)};
      for (;; work = schedule[item]) {
        specialise<!P::has_parts, false>(parameters.y.k_major, [&](auto k_major) {
          converter.template convert<decltype(k_major)::value>(work.last_step - work.first_step);
        });
        if ((item += gridDim.x) >= schedule.items) break;
      }
    }
  } else {
    if (warp == 1 && ptx::is_elected()) {
#pragma unroll
      for (int stage = 0; stage < P::stages; ++stage) {
        ptx::initialize(&shared.full[stage], 1);
        if (P::has_converter) ptx::initialize(&shared.converted[stage], converter_warps);
        ptx::initialize(&shared.empty[stage], P::consumers_per_stage * 4 * schedule.group.size);
      }
      ptx::fence_initialization();
    }
    if (warp % 4 == 2 && ptx::is_elected()) {
#pragma unroll
      for (ptx::Barrier& barrier : shared.fetched[warpgroup]) ptx::initialize(&barrier, 1);
      ptx::fence_initialization();
    }
    if (!begin()) return;
    if (warp == 1 && stores_boxes && ptx::is_elected()) ptx::prefetch(&c_map);
    if constexpr (P::trades_registers) ptx::claim_registers<P::consumer_registers>();
    const int thread = threadIdx.x % 128;
    Consumer<P> consumer{shared, parameters, warpgroup, thread};
    if ((P::takes_turns || P::alternates) && warpgroup == 1) consumer.pass_turn();
    BoxWriter<P> boxes{shared, parameters, c_map, warpgroup, thread};
    using Writer = Choose<P::is_narrow, NarrowWriter<P>, WideWriter<P>>;
    Writer writer{shared, parameters, warpgroup, thread};
    const bool writes = P::step_stride == 1 || warpgroup == 0;
    const Counts counts_of_y = P::feed == Feed::splitting ? split.census().y : Counts{};
    for (int item = blockIdx.x, turn = 0; item < schedule.items; item += gridDim.x, turn ^= 1) {
      const Work work = schedule[item];
      const int steps = work.last_step - work.first_step;
      if (P::alternates && turn != warpgroup) {
        consumer.cursor.skip(steps);
        continue;
      }
      typename P::Sums sums[P::strips];
      const bool is_boxed = !P::has_doubles && !P::is_narrow && stores_boxes && work.partial < 0;
      if (writes) is_boxed ? boxes.prepare(work) : writer.prepare(work);
      multiply(consumer, sums, steps);
      consumer.gather(sums[0]);
      if (!writes) continue;
      if constexpr (P::has_parts) unscale_and_repair(consumer, sums[0], work);
      is_boxed ? boxes.write(sums, work) : writer.write(sums, work);
    }
    // X's counts are known only now. The fallback then writes all of C again, so beta must be 0.
    if constexpr (P::feed == Feed::splitting) {
      if (!Census{consumer.counts, counts_of_y}.is_safe()) *parameters.fallen_back = 1;
    }
    // Shared memory must outlast whatever still reads it.
    if (thread == 0) ptx::wait_for_stores<0>();
    if (writes && schedule.cluster_slices > 1) ptx::cluster_barrier();
  }
}

}  // namespace gemm::wgmma
