// Generates an operand. Its padding is left as it is.
#include "support/source.cuh"

namespace gemm {

__global__ void fill(Matrices matrices, Source source) {
  matrices.for_each([&](Place place) { matrices.store(place, source.draw(matrices.type, place)); });
}

}  // namespace gemm
