// Programmatic dependent launch. Before Hopper, launches never overlap and these do nothing.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// Returns once the launch ahead has ended and its writes are visible.
__device__ __forceinline__ void wait_for_previous_grid() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next launch start once every block of this one has called this or ended.
__device__ __forceinline__ void allow_next_grid() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace gemm::ptx
