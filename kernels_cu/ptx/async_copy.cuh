// Ampere's asynchronous copies from global to shared memory.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

// Copies `valid_bytes` and fills the rest of `Bytes` with zeros. Both addresses are aligned to it.
template <int Bytes>
__device__ __forceinline__ void copy_async(void* destination, const void* source, int valid_bytes) {
  if constexpr (Bytes == 16) {
    asm volatile(
        "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(destination)),
        "l"(source), "r"(valid_bytes)
        : "memory");
  } else {
    asm volatile(
        "cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(shared_address(destination)),
        "l"(source), "n"(Bytes), "r"(valid_bytes)
        : "memory");
  }
}

__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all but this thread's `Pending` latest groups.
template <int Pending>
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace gemm::ptx
