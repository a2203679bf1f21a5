// A warpgroup's sums in shared memory, for the same threads of another warpgroup to add to theirs.
#pragma once

#include "common/types.cuh"

namespace gemm::wgmma {

template <class Scalar, int Count>
struct Parked {
  static constexpr int length = 16 / sizeof(Scalar), bytes = 128 * Count * sizeof(Scalar);
  using Run = Vector<Scalar, length>;

  char* memory;
  int thread;

  __device__ __forceinline__ void store(const Scalar (&sums)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; i += length) {
      Run run;
      memcpy(&run, sums + i, sizeof(run));
      at(i) = run;
    }
  }

  __device__ __forceinline__ void add_to(Scalar (&sums)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; i += length) {
      const Run run = at(i);
#pragma unroll
      for (int j = 0; j < length; ++j) sums[i + j] += run[j];
    }
  }

 private:
  __device__ __forceinline__ Run& at(int i) const {
    return reinterpret_cast<Run*>(memory)[i / length * 128 + thread];
  }
};

}  // namespace gemm::wgmma
