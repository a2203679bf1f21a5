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
  int paired;           // 1 if items 2i and 2i + 1 are to have the same Y and the same range of k
  int tile_x, tile_y;
  int tiles_y;
  Divisor tiles_per_batch;
  // Tiles go in bands a few tiles of X high, so that a wave shares its operands in L2.
  Divisor tiles_per_band;
  Divisor band_height;
  Divisor last_band_height;
  int last_band;

  __device__ __forceinline__ Work operator[](int item) const {
    int tile = item, first_step = 0, last_step = steps, partial = -1;
    if (item >= whole_tiles) {
      const int index = item - whole_tiles, slice = slices.remainder(index >> paired);
      const int sliced_tile = (slices.quotient(index >> paired) << paired) + (index & paired);
      const int longer_slices = steps - steps_per_slice * slices.value;
      tile = whole_tiles + sliced_tile;
      first_step = slice * steps_per_slice + smaller(slice, longer_slices);
      last_step = first_step + steps_per_slice + (slice < longer_slices);
      if (cluster_slices == 1) partial = sliced_tile * slices.value + slice;
    }
    const Work place = whole(tile);
    return {place.batch, place.x, place.y, first_step, last_step, partial};
  }

  __device__ __forceinline__ Work whole(int tile) const {
    const int batch = tiles_per_batch.quotient(tile), index = tiles_per_batch.remainder(tile);
    const int band = tiles_per_band.quotient(index), place = tiles_per_band.remainder(index);
    const Divisor height = band == last_band ? last_band_height : band_height;
    const int x = band * band_height.value + height.remainder(place);
    // Every other band runs backwards, and so starts on the part of Y that is still in L2.
    const int y = band % 2 ? tiles_y - 1 - height.quotient(place) : height.quotient(place);
    return {batch, x * tile_x, y * tile_y, 0, steps, -1};
  }
};

}  // namespace gemm
