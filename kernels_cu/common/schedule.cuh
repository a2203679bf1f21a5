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

// One block's part in fetching a tile of X or Y that 2^bits blocks need.
struct Share {
  int bits, part;
  uint16 ranks;  // a bit for each of those blocks
};

// Neighbouring tiles, 2^x_bits by 2^y_bits, that the blocks of one cluster compute side by side,
// over the same k. They are consecutive items, along X first.
struct Group {
  int x_bits, y_bits, bits, size;
  uint32 ranks_along_x, ranks_along_y;  // as bits, of the blocks in line with the first

  __device__ int x_of(int item) const { return item & (1 << x_bits) - 1; }
  __device__ int y_of(int item) const { return (item & size - 1) >> x_bits; }
  __device__ Share share_of_x(int item) const {
    return {y_bits, y_of(item), uint16(ranks_along_y << x_of(item))};
  }
  __device__ Share share_of_y(int item) const {
    return {x_bits, x_of(item), uint16(ranks_along_x << (y_of(item) << x_bits))};
  }
};

// A list of work items. The first `whole_tiles` are tiles over all of k. Every later tile is cut
// into `slices` items: all tiles for plain split-K, or only those of a last, partly filled wave.
struct Schedule {
  int items;
  int whole_tiles;
  Divisor slices;
  int goes_by_slice;    // one slice of every tile comes before the next; else tile by tile
  Divisor period;       // the items of one slice, or else the slices of one tile
  int steps;            // of a whole tile
  int steps_per_slice;  // rounded down
  int cluster_slices;   // 1, or `slices` where they are one cluster and add up in shared memory
  Group group;
  int tile_x, tile_y;
  int groups_y;
  Divisor groups_per_batch;
  // Groups go in bands a few of X high, so that a wave shares its operands in L2.
  Divisor groups_per_band;
  Divisor band_height;
  Divisor last_band_height;
  int last_band;

  __device__ __forceinline__ Work operator[](int item) const {
    int tile = item, first_step = 0, last_step = steps, partial = -1;
    if (item >= whole_tiles) {
      const int index = item - whole_tiles;
      const int outer = period.quotient(index >> group.bits);
      const int inner = period.remainder(index >> group.bits);
      const int slice = goes_by_slice ? outer : inner;
      const int sliced_tile =
          ((goes_by_slice ? inner : outer) << group.bits) + (index & group.size - 1);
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
    const int batch = groups_per_batch.quotient(tile >> group.bits);
    const int index = groups_per_batch.remainder(tile >> group.bits);
    const int band = groups_per_band.quotient(index), place = groups_per_band.remainder(index);
    const Divisor height = band == last_band ? last_band_height : band_height;
    const int x = band * band_height.value + height.remainder(place);
    // Every other band runs backwards, and so starts on the part of Y that is still in L2.
    const int y = band % 2 ? groups_y - 1 - height.quotient(place) : height.quotient(place);
    return {batch,
            ((x << group.x_bits) + group.x_of(tile)) * tile_x,
            ((y << group.y_bits) + group.y_of(tile)) * tile_y,
            0,
            steps,
            -1};
  }
};

}  // namespace gemm
