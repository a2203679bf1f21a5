// An operand that a preparing pass reads tile by tile, and where it writes the result.
#pragma once

#include "common/parameters.cuh"

namespace gemm {

struct Source {
  Operand operand;
  void* destination;  // k-major, its batches one after another
  int64 destination_leading;
  int k;
  int tiles;
  // Tiles are counted along memory first, so that neighbouring blocks read neighbouring bytes.
  Divisor tiles_along;
  Divisor tiles_across;

  struct Place {
    int batch, row, k;  // the last two in tiles
  };

  __device__ __forceinline__ Place locate(int tile) const {
    const int along = tiles_along.remainder(tile), rest = tiles_along.quotient(tile);
    const int across = tiles_across.remainder(rest), batch = tiles_across.quotient(rest);
    return operand.k_major ? Place{batch, across, along} : Place{batch, along, across};
  }

  template <class Element>
  __device__ __forceinline__ const Element* input(int batch, int row, int k) const {
    const Element* matrix =
        static_cast<const Element*>(operand.data) + batch * operand.batch_stride;
    return matrix + (operand.k_major ? row * operand.leading + k : k * operand.leading + row);
  }

  template <class Element>
  __device__ __forceinline__ Element* output(int batch, int row) const {
    return static_cast<Element*>(destination) +
           (int64(batch) * operand.rows + row) * destination_leading;
  }
};

// X and Y go in one launch; either may have no tiles.
struct Sources {
  Source of[2];
};

}  // namespace gemm
