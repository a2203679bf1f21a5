// The Hopper GEMM: persistent blocks in which one thread feeds a ring of shared-memory stages by
// TMA, and up to three warpgroups multiply them with wgmma. The producer runs ahead into the next
// tile while the consumers and their storers write out the last.
#include "wgmma/box_writer.cuh"
#include "wgmma/converter.cuh"
#include "wgmma/multiply.cuh"
#include "wgmma/narrow_writer.cuh"
#include "wgmma/producer.cuh"
#include "wgmma/storer.cuh"
#include "wgmma/wide_writer.cuh"

namespace gemm::wgmma {

// Each of the three warps beside the producer is a converter, a consumer's storer, or both.
template <class P>
__device__ __forceinline__ void assist(typename P::Shared& shared,
                                       const Parameters<typename P::Scalar>& parameters,
                                       const ptx::TensorMap& c_map, bool stores_boxes, int index) {
  const bool converts = P::converts(parameters);
  const bool stores = P::has_storers && stores_boxes && P::writes(index);
  if (!converts && !stores) return;
  if (stores && ptx::is_elected()) ptx::prefetch(&c_map);
  Converter<P> converter{shared, index, int(threadIdx.x % 32)};
  Storer<P> storer{{shared, index}, parameters, c_map};
  int item = blockIdx.x + (P::alternates ? index * gridDim.x : 0);
  for (; item < parameters.schedule.items; item += (1 + P::alternates) * gridDim.x) {
    const Work work = parameters.schedule[item];
    if (stores) storer.prepare(work);
    if constexpr (P::has_converter) {
      if (converts) converter.convert(work.last_step - work.first_step, parameters.y.k_major);
    }
    if (stores) storer.store(work);
  }
  ptx::wait_for_stores<0>();  // shared memory must outlast them
}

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
    if (warp % 4 > 0) {
      if constexpr (P::has_converter || P::has_storers) {
        assist<P>(shared, parameters, c_map, stores_boxes, warp % 4 - 1);
      }
    } else if (ptx::is_elected()) {
      Producer<P> producer{shared, parameters, x_map, y_map, split};
      for (;; work = schedule[item]) {
        producer.load(work);
        if ((item += gridDim.x) >= schedule.items) break;
      }
      if (schedule.group.size > 1) producer.outlast_group();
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
    BoxWriter<P> boxes{{shared, warpgroup}, parameters, int(threadIdx.x % 128)};
    if (P::has_storers && warp % 4 == 2 && ptx::is_elected()) {
      boxes.slots.initialize();
      ptx::fence_initialization();
    }
    if (!begin()) return;
    if constexpr (P::trades_registers) ptx::claim_registers<P::consumer_registers>();
    const int thread = threadIdx.x % 128;
    Consumer<P> consumer{shared, parameters, warpgroup, thread};
    if ((P::takes_turns || P::alternates) && warpgroup == 1) consumer.pass_turn();
    using Writer = Choose<P::is_narrow, NarrowWriter<P>, WideWriter<P>>;
    Writer writer{shared, parameters, warpgroup, thread};
    const bool writes = P::writes(warpgroup);
    const Counts counts_of_y = P::feed == Feed::splitting ? split.census().y : Counts{};
    for (int item = blockIdx.x, turn = 0; item < schedule.items; item += gridDim.x, turn ^= 1) {
      const Work work = schedule[item];
      const int steps = work.last_step - work.first_step;
      if (P::alternates && turn != warpgroup) {
        consumer.cursor.skip(steps);
        continue;
      }
      typename P::Sums sums[P::strips];
      const bool has_slots = P::has_storers && stores_boxes;
      if (writes && !has_slots) writer.prepare(work);
      multiply(consumer, sums, steps);
      consumer.gather(sums[0]);
      if (!writes) continue;
      if constexpr (P::has_parts) unscale_and_repair(consumer, sums[0], work);
      if constexpr (P::has_storers) {
        if (has_slots && work.partial < 0) {
          boxes.write(sums);
          continue;
        }
        if (has_slots) boxes.wait_for_slot();  // until the last boxes have left staging
      }
      writer.write(sums, work);
    }
    // X's counts are known only now. The fallback then writes all of C again, so beta must be 0.
    if constexpr (P::feed == Feed::splitting) {
      if (!Census{consumer.counts, counts_of_y}.is_safe()) *parameters.fallen_back = 1;
    }
    // Shared memory must outlast the other blocks' reads of it.
    if (writes && schedule.cluster_slices > 1) ptx::cluster_barrier();
  }
}

}  // namespace gemm::wgmma
