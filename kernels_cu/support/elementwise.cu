// Bias and activation as a pass of their own over C, for a cuBLAS call that cannot fuse them.
#include "common/epilogue.cuh"
#include "ptx/grid.cuh"

namespace gemm {

// C's batches follow each other, so it is one run of `size` elements in columns of `leading`, of
// which the first `rows` count. A thread takes 16 aligned bytes of the run, wherever columns begin.
template <class Element>
__global__ void elementwise(Element* c, int64 size, int rows, int leading, const Element* bias,
                            Activation activation) {
  constexpr int count = 16 / sizeof(Element);
  using Elements = Vector<Element, count>;
  const int64 first = (int64(blockIdx.x) * blockDim.x + threadIdx.x) * count;
  if (first >= size) return;

  int row[count] = {int(first % leading)};
#pragma unroll
  for (int i = 1; i < count; ++i) row[i] = row[i - 1] + 1 == leading ? 0 : row[i - 1] + 1;
  const bool in_one_column = row[0] + count <= rows;
  const bool whole = in_one_column || (rows == leading && first + count <= size);
  auto counts = [&](int i) { return row[i] < rows && first + i < size; };

  ptx::wait_for_previous_grid();
  Elements elements = {}, biases = {};
  if (whole) {
    elements = *reinterpret_cast<const Elements*>(c + first);
  } else {
#pragma unroll
    for (int i = 0; i < count; ++i)
      if (counts(i)) elements[i] = c[first + i];
  }
  if (bias && in_one_column && row[0] % count == 0) {
    biases = *reinterpret_cast<const Elements*>(bias + row[0]);
  } else if (bias) {
#pragma unroll
    for (int i = 0; i < count; ++i)
      if (row[i] < rows) biases[i] = bias[row[i]];
  }

  Sum<Element> values[count];
#pragma unroll
  for (int i = 0; i < count; ++i) values[i] = widen(elements[i]);
  const Epilogue<Sum<Element>> epilogue{bias, 1, 0, activation};
  epilogue(values, [](int) { return 0; }, [&](int i) { return widen(biases[i]); });
#pragma unroll
  for (int i = 0; i < count; ++i) elements[i] = narrow<Element>(values[i]);

  if (whole) {
    *reinterpret_cast<Elements*>(c + first) = elements;
  } else {
#pragma unroll
    for (int i = 0; i < count; ++i)
      if (counts(i)) c[first + i] = elements[i];
  }
}

}  // namespace gemm
