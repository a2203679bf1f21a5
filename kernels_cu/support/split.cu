// fp16x3's first pass. Each run of 64 fp32 values becomes a power-of-two scale, 64 halves that
// hold the leading bits and 64 that hold the next. A scale for each run, rather than for each
// row, lets one pass over the operands do it. See common/guard.cuh for what can go wrong.
#include "common/guard.cuh"
#include "support/preparation.cuh"

namespace gemm {

constexpr int split_threads = 256;
constexpr int split_rows = 64;

// The eight lanes that share a run combine their values.
template <class Combine>
__device__ __forceinline__ uint32 over_run(uint32 value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < 8; distance *= 2) {
    value = combine(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

// A lane's eighth of a run. The order of k within a run is free, as X and Y agree on it.
struct Eighth {
  Vector<uint32, 4> high, low;
  float scale;
  int small, small_and_tiny;

  // Entries before `first_new` count for the scale and the census, and are then dropped.
  __device__ __forceinline__ Eighth(const float* run, int part, int first_new) {
    auto k_of = [&](int i) { return i / 4 * 32 + part * 4 + i % 4; };
    float values[8];
    uint32 largest = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      values[i] = run[k_of(i)];
      largest = larger(largest, __float_as_uint(values[i]) & 0x7fffffff);
    }
    largest = over_run(largest, [](int a, int b) { return larger(a, b); });
    // Within this range the product of two scales is a normal number, and no sum overflows.
    const int exponent = largest ? int(largest >> 23) - 127 : 0;
    const bool is_in_range = -49 <= exponent && exponent <= 49;
    const float factor = __uint_as_float(uint32(127 + 14 - exponent) << 23);
    scale = __uint_as_float(uint32(127 - 14 + exponent) << 23);

    uint32 counts = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float scaled = values[i] * factor;
      if (fabsf(scaled) < 256.f) counts += 1;
      if (fabsf(scaled) < 0.125f && values[i] != 0) counts += 1 << 8;
      values[i] = k_of(i) < first_new ? 0.f : scaled;
    }
    counts = over_run(counts, [](int a, int b) { return a + b; });
    small = largest ? counts & 255 : 0;
    small_and_tiny = !is_in_range ? Census::hopeless : counts >> 8 ? small + (counts >> 8) : 0;

#pragma unroll
    for (int i = 0; i < 4; ++i) {
      high[i] = narrow_pair<half>(values[2 * i], values[2 * i + 1]);
      low[i] = narrow_pair<half>(values[2 * i] - ptx::half_to_float(high[i] & 0xffff),
                                 values[2 * i + 1] - ptx::half_to_float(high[i] >> 16));
    }
  }
};

__global__ void __launch_bounds__(split_threads, 4)
    split(const __grid_constant__ Sources sources, const __grid_constant__ SplitOperands result) {
  constexpr int loads = split_rows * run_length / split_threads, line_step = split_threads / 64;
  __shared__ float tile[split_rows][run_length + 1];
  __shared__ int worst[4];
  ptx::allow_next_grid();
  if (threadIdx.x < 4) worst[threadIdx.x] = 0;
  const int tiles_of_x = sources.of[0].tiles, tiles = tiles_of_x + sources.of[1].tiles;
  const int along = threadIdx.x % 64, across = threadIdx.x / 64;
  const int steps = divide_up(sources.k, run_length);

  // A ragged last run reaches back into the one before it, so the guard always judges 64 entries.
  auto first_k = [&](int step) { return smaller(step * run_length, sources.k - run_length); };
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

    int small = 0, small_and_tiny = 0;
#pragma unroll
    for (int line = threadIdx.x / 8; line < split_rows; line += split_threads / 8) {
      const int part = threadIdx.x % 8, row = place.row * split_rows + line;
      const Eighth eighth(tile[line], part, place.k * run_length - first_k(place.k));
      small = larger(small, eighth.small);
      small_and_tiny = larger(small_and_tiny, eighth.small_and_tiny);
      if (row >= source.operand.rows) continue;
      half* run = source.output<half>(place.batch, row) + int64(place.k) * 2 * run_length;
      reinterpret_cast<Vector<uint32, 4>*>(run)[part] = eighth.high;
      reinterpret_cast<Vector<uint32, 4>*>(run + run_length)[part] = eighth.low;
      const SplitOperand& scales = is_y ? result.y : result.x;
      if (part == 0) *scales.scale(int64(place.batch) * steps + place.k, row) = eighth.scale;
    }
    if (small > worst[is_y]) atomicMax(&worst[is_y], small);
    if (small_and_tiny > worst[2 + is_y]) atomicMax(&worst[2 + is_y], small_and_tiny);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    result.censuses[blockIdx.x] = {{uint8(worst[0]), uint8(worst[1])},
                                   {uint8(worst[2]), uint8(worst[3])}};
  }
}

}  // namespace gemm
