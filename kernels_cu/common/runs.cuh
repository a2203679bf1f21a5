// Sums to C from registers, a few neighbours in a column at a time, at any alignment.
#pragma once

#include "common/parameters.cuh"
#include "ptx/load.cuh"

namespace gemm {

// Applies the epilogue to `Groups` runs of `Length` sums and writes them to C. Run g starts at
// (row, column + g * column_step), where `row` is a multiple of the length. What lies below C, or
// from column `column_limit` on, is dropped.
template <class Out, int Groups, int Length, class Scalar>
__device__ __forceinline__ void write_runs(const Parameters<Scalar>& parameters,
                                           Scalar (&sums)[Groups * Length], int batch, int row,
                                           int column, int column_step, int column_limit) {
  using Run = Vector<Out, Length>;
  const Output& c = parameters.c;
  Out* first = c.at<Out>(batch, row, column);
  auto run = [&](int g) { return first + g * (column_step * c.leading); };
  auto length_of = [&](int g) { return column + g * column_step < column_limit ? c.m - row : 0; };
  const bool is_whole = c.leading % Length == 0 && row + Length <= c.m;

  Run olds[Groups] = {};
  if (parameters.epilogue.beta != 0 && is_whole) {
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      if (length_of(g) > 0) olds[g] = *reinterpret_cast<const Run*>(run(g));
    }
  } else if (parameters.epilogue.beta != 0) {
#pragma unroll
    for (int i = 0; i < Groups * Length; ++i) {
      const int g = i / Length, j = i % Length;
      olds[g][j] = from_bits<Out>(ptx::load_if(j < length_of(g), run(g) + j));
    }
  }
  const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
  Bits<Out> biases[Length];
  parameters.epilogue(
      sums, [&](int i) { return widen(olds[i / Length][i % Length]); },
      [&](int i) {
        if (i < Length) biases[i] = ptx::load_if(row + i < c.m, bias + row + i);
        return widen(from_bits<Out>(biases[i % Length]));
      });

  if (is_whole) {
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      Run result;
#pragma unroll
      for (int i = 0; i < Length; ++i) result[i] = narrow<Out>(sums[g * Length + i]);
      if (length_of(g) > 0) *reinterpret_cast<Run*>(run(g)) = result;
    }
  } else {
#pragma unroll
    for (int i = 0; i < Groups * Length; ++i) {
      if (i % Length < length_of(i / Length)) run(i / Length)[i % Length] = narrow<Out>(sums[i]);
    }
  }
}

}  // namespace gemm
