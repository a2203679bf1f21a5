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

// The same, for whole warps that use it in short loops: the compiler keeps this address, where it
// would read the other again from a slow special register.
__device__ __forceinline__ char* kept_dynamic_shared() {
  const uint32 address = __shfl_sync(~0u, shared_address(dynamic_shared()), 0);
  return static_cast<char*>(__cvta_shared_to_generic(address));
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
