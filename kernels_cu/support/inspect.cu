// Finds out whether memory has changed.
#include "support/tally.cuh"

namespace gemm {

// Adds up a hash of each element and its offset. Changing any one element changes the sum.
__global__ void fingerprint(Matrices matrices, uint64* total) {
  uint64 sum = 0;
  matrices.for_each([&](Place place) {
    sum += scramble(matrices.load(place) + (matrices.offset(place) + 1) * 0x9e3779b97f4a7c15ull);
  });
  for (int lanes = 16; lanes; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

// Tallies the elements that no longer hold `filler`.
__global__ void find_writes(Matrices matrices, uint64 filler, Tally* total) {
  Tally written = {};
  matrices.for_each([&](Place place) {
    if (matrices.load(place) != filler) written.add(place, matrices.offset(place));
  });
  written.merge_into(total);
}

}  // namespace gemm
