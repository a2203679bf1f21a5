// How many elements are at fault, and where. gemm_cli/measure/inspection.py mirrors it.
#pragma once

#include "support/matrices.cuh"

namespace gemm {

// Least values are kept as their complements, so that all zeros is the empty tally.
struct Tally {
  uint64 count;
  uint64 not_first;  // an offset in the matrices
  uint64 not_lowest[3], highest[3];

  __device__ __forceinline__ void add(Place place, uint64 offset) {
    auto raise = [](uint64& most, uint64 value) { most = value > most ? value : most; };
    const int coordinates[3] = {place.inner, place.outer, place.batch};
    ++count;
    raise(not_first, ~offset);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      raise(not_lowest[axis], ~uint64(coordinates[axis]));
      raise(highest[axis], coordinates[axis]);
    }
  }

  // Each thread keeps a tally of its own, so a right result costs no atomic operation.
  __device__ __forceinline__ void merge_into(Tally* total) const {
    if (count == 0) return;
    atomicAdd(&total->count, count);
    atomicMax(&total->not_first, not_first);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      atomicMax(&total->not_lowest[axis], not_lowest[axis]);
      atomicMax(&total->highest[axis], highest[axis]);
    }
  }
};

}  // namespace gemm
