// The part of an operand that one work item reads, for main loops whose threads load it themselves.
#pragma once

#include "common/parameters.cuh"

namespace gemm {

// What a kernel knows of an operand. To test at run time costs a little, and saves instances.
enum class Major { k, rows, either };

template <Major Known>
__device__ __forceinline__ bool is_k_major(const Operand& operand) {
  return Known == Major::either ? operand.k_major : Known == Major::k;
}

// Starts at the work's first row and first k. In memory it is a series of lines, `leading` apart:
// rows if the operand is k-major, and otherwise one line for each k.
template <class Element>
struct Window {
  const Element* first;
  int64 leading;
  int rows;   // to the operand's end, which may lie beyond the tile's
  int depth;  // to the work's end
  bool k_major;
  bool aligned;  // every line starts on a multiple of 16 bytes

  __device__ __forceinline__ Window(const Operand& operand, bool has_k_major, int batch,
                                    int first_row, int first_k, int last_k)
      : first(static_cast<const Element*>(operand.data) + batch * operand.batch_stride),
        leading(operand.leading),
        rows(operand.rows - first_row),
        depth(last_k - first_k),
        k_major(has_k_major),
        aligned((reinterpret_cast<uint64>(first) | leading * sizeof(Element)) % 16 == 0) {
    first = at(first_row, first_k);
  }

  __device__ __forceinline__ const Element* at(int row, int k) const {
    return k_major ? first + row * leading + k : first + k * leading + row;
  }

  // Gives up the first `count` of k. Past the end, `depth` is zero or less.
  __device__ __forceinline__ void advance(int count) {
    first = at(0, count);
    depth -= count;
  }
};

// The windows of X and of Y, for steps of `Depth`.
template <class Element, int Depth>
struct Windows {
  Window<Element> x, y;

  template <class Scalar>
  __device__ __forceinline__ Windows(const Parameters<Scalar>& parameters, const Work& work,
                                     bool x_k_major, bool y_k_major)
      : x(parameters.x, x_k_major, work.batch, work.x, work.first_step * Depth,
          smaller(parameters.k, work.last_step * Depth)),
        y(parameters.y, y_k_major, work.batch, work.y, work.first_step * Depth,
          smaller(parameters.k, work.last_step * Depth)) {}
};

}  // namespace gemm
