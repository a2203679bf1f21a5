// Ampere's asynchronous copies from global to shared memory.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

// Copies `valid_bytes` and fills the rest of a word with zeros. Both addresses are aligned to it.
__device__ __forceinline__ void copy_async_part(void* destination, const void* source,
                                                int valid_bytes) {
  asm volatile(
      "cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(shared_address(destination)),
      "l"(source), "r"(valid_bytes)
      : "memory");
}

// Copies all of `Bytes`, or writes zeros. That is one instruction, where a count of bytes takes
// eight.
template <int Bytes>
__device__ __forceinline__ void copy_async_if(void* destination, const void* source,
                                              bool is_valid) {
  if constexpr (Bytes == 16) {
    asm volatile(
        "{ .reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, "
        "p; }" ::"r"(shared_address(destination)),
        "l"(source), "r"(int(is_valid))
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred p; setp.eq.b32 p, %3, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], %2, "
        "p; }" ::"r"(shared_address(destination)),
        "l"(source), "n"(Bytes), "r"(int(is_valid))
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
