// fp16x3's first pass: splits operands as common/halves.cuh says, and takes the guard's census.
// A scale for each run, rather than for each row, lets one pass over the operands do it.
#include "common/halves.cuh"
#include "support/preparation.cuh"

namespace gemm {

constexpr int split_threads = 256;
constexpr int split_rows = 64;

__global__ void __launch_bounds__(split_threads, 4)
    split(const __grid_constant__ Sources sources, const __grid_constant__ SplitOperands result,
          int* fallen_back) {
  constexpr int loads = split_rows * run_length / split_threads, line_step = split_threads / 64;
  __shared__ float tile[split_rows][run_length + 1];
  __shared__ int worst[4];
  ptx::allow_next_grid();
  if (threadIdx.x < 4) worst[threadIdx.x] = 0;
  const int tiles_of_x = sources.of[0].tiles, tiles = tiles_of_x + sources.of[1].tiles;
  const int along = threadIdx.x % 64, across = threadIdx.x / 64;
  const int steps = divide_up(sources.of[0].k, run_length);
  if (blockIdx.x == 0 && threadIdx.x == 0) *fallen_back = 0;

  auto first_k = [&](int step) { return start_of_run(step, sources.of[0].k); };
  float loaded[loads];
  auto load = [&](int index) {
    const Source& source = sources.of[index >= tiles_of_x];
    const auto place = source.locate(index >= tiles_of_x ? index - tiles_of_x : index);
    const int rows = source.operand.rows - place.row * split_rows;
    const int lines = source.operand.k_major ? rows : along < rows ? run_length : 0;
    const float* first = source.input<float>(place.batch, place.row * split_rows, first_k(place.k));
    first += across * source.operand.leading + along;
#pragma unroll
    for (int i = 0; i < loads; ++i, first += line_step * source.operand.leading) {
      loaded[i] = across + i * line_step < lines ? *first : 0.f;
    }
  };

  if (int(blockIdx.x) < tiles) load(blockIdx.x);
  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    const bool is_y = index >= tiles_of_x;
    const Source& source = sources.of[is_y];
    const auto place = source.locate(is_y ? index - tiles_of_x : index);
    float* mine = source.operand.k_major ? &tile[across][along] : &tile[along][across];
    const int stride = source.operand.k_major ? line_step * (run_length + 1) : line_step;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < loads; ++i) mine[i * stride] = loaded[i];
    __syncthreads();
    if (index + int(gridDim.x) < tiles) load(index + gridDim.x);  // in flight during the work below

    Counts counts = {};
#pragma unroll
    for (int line = threadIdx.x / 8; line < split_rows; line += split_threads / 8) {
      const int part = threadIdx.x % 8, row = place.row * split_rows + line;
      float values[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) values[i] = tile[line][8 * part + i];
      Halves<8> eighth(values);
      counts.include(eighth.counts());
      // What a last run has in common with the one before counts only for its scale and the guard.
      if (const int shared = place.k * run_length - first_k(place.k))
        eighth.drop(shared - 8 * part);
      if (row >= source.operand.rows) continue;
      half* run = source.output<half>(place.batch, row) + int64(place.k) * 2 * run_length;
      auto store = [&](half* plane, const uint32(&words)[4]) {
        reinterpret_cast<Vector<uint32, 4>*>(plane)[part] = {words[0], words[1], words[2],
                                                             words[3]};
      };
      store(run, eighth.high);
      store(run + run_length, eighth.low);
      const SplitOperand& scales = is_y ? result.y : result.x;
      if (part == 0) *scales.scale(int64(place.batch) * steps + place.k, row) = eighth.scale;
    }
    int* const own = worst + 2 * is_y;
    if (counts.small > own[0]) atomicMax(own, counts.small);
    if (counts.small_and_tiny > own[1]) atomicMax(own + 1, counts.small_and_tiny);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    result.censuses[blockIdx.x] =
        worst[0] | worst[1] << 8 | worst[2] << 16 | uint32(worst[3]) << 24;
  }
}

}  // namespace gemm
