// Empties L2 by reading a buffer of zeros several times its size. Writing would do it too, but
// would leave dirty lines, and the timed kernel would pay for writing them back.
#include "common/types.cuh"

namespace gemm {

// A block reads blockDim.x * Loads * 16 bytes, all in flight at once.
template <int Loads>
__global__ void flush(Vector<uint32, 4>* zeros) {
  const auto* mine = zeros + int64(blockIdx.x) * blockDim.x * Loads + threadIdx.x;
  uint32 seen = 0;
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    const Vector<uint32, 4> words = mine[i * blockDim.x];
    seen |= words[0] | words[1] | words[2] | words[3];
  }
  if (seen) zeros[0][0] = seen;  // never happens, but the compiler must now keep the loads
}

}  // namespace gemm
