// The Hopper GEMM: persistent blocks in which one thread feeds a ring of shared-memory stages by
// TMA, and up to three warpgroups multiply them with wgmma. The producer runs ahead into the next
// tile while the consumers write out the last.
#include "wgmma/consumer.cuh"
#include "wgmma/producer.cuh"
#include "wgmma/writer.cuh"

namespace gemm::wgmma {

template <class P>
__global__ void __launch_bounds__(P::threads, 1)
    gemm(const __grid_constant__ ptx::TensorMap x_map, const __grid_constant__ ptx::TensorMap y_map,
         const __grid_constant__ ptx::TensorMap c_map,
         const __grid_constant__ Parameters<typename P::Scalar> parameters,
         const __grid_constant__ SplitOperands split, int stores_boxes) {
  auto& shared = *reinterpret_cast<typename P::Shared*>(ptx::dynamic_shared());
  const Schedule& schedule = parameters.schedule;
  // The shuffle shows the compiler that a warp agrees on this, so descriptors stay in uniform
  // registers.
  const int warpgroup = __shfl_sync(~0u, threadIdx.x / 128, 0), thread = threadIdx.x % 128;
  const bool is_producer = threadIdx.x == P::consumers * 128;

  if (is_producer) {
    ptx::prefetch(&x_map);
    ptx::prefetch(&y_map);
    if (stores_boxes) ptx::prefetch(&c_map);
  }
  if (threadIdx.x < P::stages) {
    ptx::initialize(&shared.full[threadIdx.x], 1);
    ptx::initialize(&shared.empty[threadIdx.x], P::consumers * 4 << schedule.paired);
    ptx::fence_initialization();
  }
  schedule.paired ? ptx::cluster_barrier() : __syncthreads();
  if (!parameters.begin()) return;
  if constexpr (P::feed == Feed::split) {
    if (!split.census().is_safe()) {
      if (is_producer) *parameters.fallen_back = 1;
      return;
    }
  }

  if (warpgroup == P::consumers) {
    if constexpr (P::trades_registers) ptx::release_registers<P::producer_registers>();
    if (is_producer) {
      Producer<P> producer{shared, parameters, x_map, y_map, split};
      for (int item = blockIdx.x; item < schedule.items; item += gridDim.x) {
        producer.load(schedule[item]);
      }
      if (schedule.paired) producer.outlast_partner();
    }
  } else {
    if constexpr (P::trades_registers) ptx::claim_registers<P::consumer_registers>();
    Consumer<P> consumer{shared, parameters, warpgroup, thread};
    consumer.begin();
    Writer<P> writer{shared.staging[warpgroup], parameters, stores_boxes ? &c_map : nullptr,
                     warpgroup, thread};
    const Counts counts_of_y = P::feed == Feed::splitting ? split.census().y : Counts{};
    for (int item = blockIdx.x; item < schedule.items; item += gridDim.x) {
      const Work work = schedule[item];
      typename Consumer<P>::Sums sums[P::strips];
      consumer.multiply(sums, work.last_step - work.first_step);
      writer.write(sums, work);
    }
    // X's counts are known only now. The fallback then writes all of C again, so beta must be 0.
    if constexpr (P::feed == Feed::splitting) {
      if (!Census{consumer.counts, counts_of_y}.is_safe()) *parameters.fallen_back = 1;
    }
    writer.finish();
  }
}

}  // namespace gemm::wgmma
