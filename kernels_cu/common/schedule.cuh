// Which block computes what.
#pragma once

#include "common/integers.cuh"

namespace gemm {

// One tile of D, over a range of k.
struct Work {
  int batch;
  int x, y;                   // the tile's first row of X and of Y
  int first_step, last_step;  // in steps of the tile's depth; never empty, the last excluded
  int partial;                // its place among the partial sums, or -1 if it is bound for C
};

// A list of work items. The first `whole_tiles` are tiles over all of k. Every later tile is cut
// into `slices` items: all tiles for plain split-K, or only those of a last, partly filled wave.
struct Schedule {
  int items;
  int whole_tiles;
  Divisor slices;
  int steps;            // of a whole tile
  int steps_per_slice;  // rounded down
  int cluster_slices;   // 1, or `slices` where they are one cluster and add up in shared memory
  int tile_x, tile_y;
  Divisor tiles_per_batch;
  // Tiles go in bands a few tiles of X high, so that a wave shares its operands in L2.
  Divisor tiles_per_band;
  Divisor band_height;
  Divisor last_band_height;
  int last_band;

  __device__ __forceinline__ Work operator[](int item) const {
    Work work{0, 0, 0, 0, steps, -1};
    int tile = item;
    if (item >= whole_tiles) {
      const int index = item - whole_tiles, slice = slices.remainder(index);
      const int longer_slices = steps - steps_per_slice * slices.value;
      tile = whole_tiles + slices.quotient(index);
      work.first_step = slice * steps_per_slice + smaller(slice, longer_slices);
      work.last_step = work.first_step + steps_per_slice + (slice < longer_slices);
      if (cluster_slices == 1) work.partial = index;
    }
    work.batch = tiles_per_batch.quotient(tile);
    tile = tiles_per_batch.remainder(tile);
    const int band = tiles_per_band.quotient(tile), place = tiles_per_band.remainder(tile);
    const Divisor height = band == last_band ? last_band_height : band_height;
    // Every other band runs backwards, and so starts on the part of Y that is still in L2.
    const int along = height.quotient(place);
    work.x = (band * band_height.value + height.remainder(place)) * tile_x;
    work.y = (band % 2 ? band_height.quotient(tiles_per_band.value) - 1 - along : along) * tile_y;
    return work;
  }
};

}  // namespace gemm
