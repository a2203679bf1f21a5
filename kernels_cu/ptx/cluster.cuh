// Clusters of blocks. Before Hopper, every block is a cluster of its own.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

__device__ __forceinline__ int cluster_rank() {
  int rank = 0;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
#endif
  return rank;
}

// Waits for every thread of the cluster that has not ended, and orders their accesses to shared
// memory. The default would also wait for stores to global memory, for most of a microsecond.
__device__ __forceinline__ void cluster_barrier() {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;"
      " barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
          : "memory");
#else
  __syncthreads();
#endif
}

// The same place in the shared memory of another block of the cluster.
template <class Element>
__device__ __forceinline__ Element* in_block(Element* pointer, int rank) {
#if __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(pointer) : "r"(rank));
#endif
  return pointer;
}

}  // namespace gemm::ptx
