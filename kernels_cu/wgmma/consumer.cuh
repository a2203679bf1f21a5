// A consumer: one warpgroup's place in the ring of stages, and its turns at the tensor cores.
#pragma once

#include "ptx/wgmma.cuh"
#include "wgmma/operands.cuh"
#include "wgmma/parked.cuh"

namespace gemm::wgmma {

// Queues one step's instructions.
template <class P, bool XKMajor, bool YKMajor>
__device__ __forceinline__ void queue(typename P::Sums& sums, Descriptor<XKMajor> x,
                                      Descriptor<YKMajor> y, bool accumulate) {
  ptx::four_wgmmas<typename P::Input, !XKMajor, !YKMajor, x.stride, y.stride>(sums, x.bits(),
                                                                              y.bits(), accumulate);
}

template <class P>
__device__ __forceinline__ void queue(typename P::Sums& sums, const Fragments& x, Descriptor<> y,
                                      bool accumulate) {
  ptx::four_wgmmas<typename P::Input, y.stride>(sums, x, y.bits(), accumulate);
}

template <class P>
struct Consumer {
  typename P::Shared& shared;
  const Parameters<typename P::Scalar>& parameters;
  int index;   // among the block's consumers
  int thread;  // in the warpgroup
  Cursor<P::stages, P::step_stride> cursor = {P::step_stride > 1 ? index : 0};
  int steps_to_own = index;  // where consumers divide steps: those before its next
  Counts counts = {};        // of the runs of X that it has split

  // How many of the next `steps` are this consumer's.
  __device__ __forceinline__ int claim(int steps) {
    if constexpr (P::step_stride == 1) return steps;
    const int own = uint32(steps - steps_to_own + P::step_stride - 1) / P::step_stride;
    steps_to_own += own * P::step_stride - steps;
    return own;
  }

  __device__ __forceinline__ const typename P::Stage& wait_for_stage() {
    // tf32x3 has work to do on X before it needs its Y.
    ptx::Barrier* ready = !P::has_parts && P::converts(parameters) ? shared.converted : shared.full;
    ptx::wait(ready + cursor.stage, cursor.parity);
    return shared.stages[cursor.stage];
  }

  // The group's other producers write into this stage too, so they must hear that it is free.
  __device__ __forceinline__ void release(int stage, bool is_due = true) {
    const int lane = thread % 32, blocks = parameters.schedule.group.size;
    if (blocks > 1) {
      if (is_due && lane < blocks) ptx::arrive_in_block(&shared.empty[stage], lane);
    } else if (is_due && lane == 0) {
      ptx::arrive(&shared.empty[stage]);
    }
  }

  __device__ __forceinline__ void take_turn() { ptx::named_barrier(turn_barriers + index, 256); }

  __device__ __forceinline__ void pass_turn() {
    const int next = index + 1 == P::consumers ? 0 : index + 1;
    ptx::arrive_at_named_barrier(turn_barriers + next, 256);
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

  // Where consumers divide steps, the first gets their total.
  __device__ __forceinline__ void gather(typename P::Sums& sums) {
    if constexpr (P::step_stride > 1) {
      using Memory = Parked<typename P::Scalar, P::tile_y / 2>;
      static_assert(Memory::bytes <= P::staging_bytes, "too little staging");
      ptx::named_barrier(gather_barrier, 128 * P::consumers);
      if (index > 0) Memory{shared.staging[index], thread}.store(sums);
      ptx::named_barrier(gather_barrier, 128 * P::consumers);
      if (index > 0) return;
#pragma unroll
      for (int other = 1; other < P::consumers; ++other) {
        Memory{shared.staging[other], thread}.add_to(sums);
      }
    }
  }

  // After the block's and the writers'. Policy::synchronize_tile has 14.
  static constexpr int turn_barriers = 1 + P::consumers, gather_barrier = 15;
};

}  // namespace gemm::wgmma
