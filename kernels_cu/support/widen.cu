// Copies a panel of an operand to FP64, for the reference product.
#include "support/matrices.cuh"

namespace gemm {

__global__ void widen_panel(Matrices panel, Matrices wide, int drops_signs) {
  panel.for_each([&](Place place) {
    const double value = decode(panel.type, panel.load(place));
    static_cast<double*>(wide.data)[wide.offset(place)] = drops_signs ? fabs(value) : value;
  });
}

}  // namespace gemm
