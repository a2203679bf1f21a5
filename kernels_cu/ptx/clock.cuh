// Time as the whole GPU sees it.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// Unlike a multiprocessor's cycle counter, it ignores the clock rate and survives preemption.
__device__ __forceinline__ uint64 nanoseconds() {
  uint64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace gemm::ptx
