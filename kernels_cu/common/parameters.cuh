// What every main loop is given. gemm_cli/kernels/parameters.py mirrors these structures.
//
// A main loop knows neither A nor B. It computes D[x, y] = sum over k of X[x, k] * Y[y, k], where
// X is op(A) and Y is op(B) transposed, or, when `swapped`, the other way round. So one narrow
// tile serves both a small m and a small n.
#pragma once

#include "common/epilogue.cuh"
#include "common/schedule.cuh"
#include "ptx/grid.cuh"

namespace gemm {

// X or Y. It is k-major if k runs along memory, and `leading` then steps from row to row;
// otherwise its rows run along memory and `leading` steps along k. Strides count elements.
struct Operand {
  const void* data;
  int64 leading;
  int64 batch_stride;
  int rows;
  int k_major;
};

// C, always column-major.
struct Output {
  void* data;
  int64 leading;
  int64 batch_stride;
  int m, n;

  template <class Element>
  __device__ __forceinline__ Element* at(int batch, int row, int column) const {
    return static_cast<Element*>(data) + batch * batch_stride + column * leading + row;
  }
};

// Which launches of a plan run, where that depends on the data.
enum class Condition : int { always, unless_fallen_back, if_fallen_back };

template <class Scalar>
struct Parameters {
  Operand x, y;
  Output c;
  Scalar* partials;  // split-K's workspace: column-major tiles, in the order of Work::partial
  int* fallen_back;  // set to 1 where emulated arithmetic gives way to plain fp32
  Epilogue<Scalar> epilogue;
  Schedule schedule;
  int k;
  int swapped;
  Condition condition;

  // Call before touching global memory: the launch ahead may still be running. False if this
  // launch has nothing to do.
  __device__ __forceinline__ bool begin() const {
    ptx::wait_for_previous_grid();
    ptx::allow_next_grid();
    if (condition == Condition::always) return true;
    return (*fallen_back != 0) == (condition == Condition::if_fallen_back);
  }
};

}  // namespace gemm
