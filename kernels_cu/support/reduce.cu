// Split-K's last pass: adds up each tile's partial sums, in a fixed order, and applies the
// epilogue.
#include "common/runs.cuh"

namespace gemm {

constexpr int reduce_threads = 256;

// `team` lanes of a warp, a power of two, share one vector of sums and take its slices in turn.
// That keeps the GPU busy where there are few outputs and many slices.
template <class Out>
__global__ void __launch_bounds__(reduce_threads, 4)
    reduce(const __grid_constant__ Parameters<Sum<Out>> parameters, Divisor blocks_per_tile,
           Divisor tile_height, int team) {
  using Scalar = Sum<Out>;
  constexpr int length = 16 / sizeof(Scalar);
  using Run = Vector<Scalar, length>;
  const Schedule& schedule = parameters.schedule;
  const Output& c = parameters.c;
  const int tile = blocks_per_tile.quotient(blockIdx.x), slices = schedule.slices.value;
  const int teams_per_warp = 32 / team, member = threadIdx.x % 32 / teams_per_warp;
  const int warp = blocks_per_tile.remainder(blockIdx.x) * (reduce_threads / 32) + threadIdx.x / 32;
  const int place = (warp * teams_per_warp + threadIdx.x % teams_per_warp) * length;
  const int tile_size = schedule.tile_x * schedule.tile_y;
  const Work work = schedule.whole(schedule.whole_tiles + tile);
  const int row = (parameters.swapped ? work.y : work.x) + tile_height.remainder(place);
  const int column = (parameters.swapped ? work.x : work.y) + tile_height.quotient(place);
  const bool is_inside = place < tile_size && row < c.m && column < c.n;
  const Run* next = reinterpret_cast<const Run*>(
      parameters.partials + (int64(tile) * slices + member) * tile_size + place);
  const uint32 stride = team * (tile_size / length);
  // The branch also keeps all of the above ahead of the wait for the main loop.
  if (!__any_sync(~0u, is_inside) || !parameters.begin()) return;

  Scalar sums[length] = {};
  constexpr int in_flight = 8;
#pragma unroll 1
  for (int left = is_inside ? slices - member : 0; left > 0; left -= in_flight * team) {
    Run loaded[in_flight] = {};
#pragma unroll
    for (int i = 0; i < in_flight; ++i, next += stride) {
      if (i * team < left) loaded[i] = *next;
    }
#pragma unroll
    for (int i = 0; i < in_flight * length; ++i) sums[i % length] += loaded[i / length][i % length];
  }
  for (int distance = teams_per_warp; distance < 32; distance *= 2) {
#pragma unroll
    for (Scalar& sum : sums) sum += __shfl_xor_sync(~0u, sum, distance);
  }

  if (!is_inside || member > 0) return;
  write_runs<Out, 1, length>(parameters, sums, work.batch, row, column, 0, c.n);
}

}  // namespace gemm
