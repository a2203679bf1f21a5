// Barriers in shared memory that count arrivals and the bytes of asynchronous copies.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

struct Barrier {
  uint64 state;
};

__device__ __forceinline__ void initialize(Barrier* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(arrivals)
               : "memory");
}

// Makes new barriers visible to the copy engine and the cluster, ahead of a block or cluster
// barrier.
__device__ __forceinline__ void fence_initialization() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void arrive(Barrier* barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier))
               : "memory");
}

// Arrives at the same barrier of the cluster's block `rank`.
__device__ __forceinline__ void arrive_in_block(Barrier* barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
      " mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(shared_address(barrier)),
      "r"(rank)
      : "memory");
}

// Arrives, and holds the phase open until copies have delivered `bytes`.
__device__ __forceinline__ void arrive_expecting(Barrier* barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
      "r"(bytes)
      : "memory");
}

// Waits for the end of the phase of this parity. On a new barrier, parity 1 passes at once.
__device__ __forceinline__ void wait(Barrier* barrier, int parity) {
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      " @!done bra again; }" ::"r"(shared_address(barrier)),
      "r"(parity)
      : "memory");
}

}  // namespace gemm::ptx
