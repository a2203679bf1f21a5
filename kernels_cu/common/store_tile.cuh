// The end of a block that computes one tile: its sums go from registers to C, or to the workspace.
#pragma once

#include "common/patch.cuh"
#include "ptx/shared.cuh"

namespace gemm {

// The tile leaves as `Parts` patches, side by side along y, in the shared memory that the main
// loop has finished with. `scatter(part, at)` assigns this thread's sums of a part to `at(x, y)`.
template <class Out, int Threads, int X, int Y, int Parts, class Scalar, class Scatter>
__device__ __forceinline__ void store_tile(const Parameters<Scalar>& parameters, const Work& work,
                                           Scatter scatter) {
  const Patch<Scalar, X, Y / Parts> patch{reinterpret_cast<Scalar*>(ptx::dynamic_shared())};
  const bool in_cluster = parameters.schedule.cluster_slices > 1;
  __syncthreads();
#pragma unroll 1
  for (int part = 0; part < Parts; ++part) {
    if (parameters.swapped) {
      scatter(part, [&](int x, int y) -> Scalar& { return patch.template at<true>(x, y); });
    } else {
      scatter(part, [&](int x, int y) -> Scalar& { return patch.template at<false>(x, y); });
    }
    in_cluster ? ptx::cluster_barrier() : __syncthreads();
    patch.template store<Out, Threads>(parameters, work, 0, part * (Y / Parts), threadIdx.x);
    if (in_cluster) {
      ptx::cluster_barrier();
    } else if (part + 1 < Parts) {
      __syncthreads();
    }
  }
}

}  // namespace gemm
