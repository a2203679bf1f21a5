// Shared memory and the barriers of a block.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// The block's dynamic shared memory, aligned as the 128-byte swizzle needs.
__device__ __forceinline__ char* dynamic_shared() {
  extern __shared__ __align__(1024) char memory[];
  return memory;
}

__device__ __forceinline__ uint32 shared_address(const void* pointer) {
  return uint32(__cvta_generic_to_shared(pointer));
}

// A barrier among `threads` threads, in whole warps. Barrier 0 is __syncthreads's.
__device__ __forceinline__ void named_barrier(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Counts towards that barrier, and goes on.
__device__ __forceinline__ void arrive_at_named_barrier(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

}  // namespace gemm::ptx
