// Copies operands of any alignment and either major into the form that every main loop can read:
// k-major, with aligned rows. Only an element's size matters.
#include "support/preparation.cuh"

namespace gemm {

constexpr int pack_threads = 256;
constexpr int pack_depth = 128;  // a tile is 128 bytes' worth of rows by this much k

// 16 bytes from any address, of which only the first `valid` elements exist.
template <class Element>
__device__ __forceinline__ Vector<uint32, 4> load_anywhere(const Element* first, int valid) {
  constexpr int count = 16 / sizeof(Element);
  const int offset = reinterpret_cast<uint64>(first) % 16, shift = offset % 4;
  Vector<uint32, 4> words = {};
  if (offset == 0 && valid >= count) {
    words = *reinterpret_cast<const Vector<uint32, 4>*>(first);
  } else if (valid >= count + (shift ? 4 : 0)) {
    const uint32* aligned =
        reinterpret_cast<const uint32*>(reinterpret_cast<const char*>(first) - shift);
    const uint32 loaded[] = {aligned[0], aligned[1], aligned[2], aligned[3],
                             shift ? aligned[4] : 0};
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(loaded[i], loaded[i + 1], 8 * shift);
  } else if (valid > 0) {
    Vector<Element, count> elements;
#pragma unroll
    for (int i = 0; i < count; ++i) elements[i] = i < valid ? first[i] : 0;
    memcpy(&words, &elements, 16);
  }
  return words;
}

template <class Element>
__global__ void __launch_bounds__(pack_threads) pack(const __grid_constant__ Sources sources) {
  constexpr int count = 16 / sizeof(Element), tile_rows = 8 * count;
  constexpr int loads = pack_depth * 8 / pack_threads;
  ptx::allow_next_grid();
  const bool is_y = int(blockIdx.x) >= sources.of[0].tiles;
  const Source& source = sources.of[is_y];
  const auto place = source.locate(blockIdx.x - (is_y ? sources.of[0].tiles : 0));
  const int first_row = place.row * tile_rows, first_k = place.k * pack_depth;
  const int rows = source.operand.rows - first_row, depth = sources.k - first_k;
  auto load = [&](int row, int k, int valid) {
    return load_anywhere(source.input<Element>(place.batch, first_row + row, first_k + k), valid);
  };
  auto store = [&](int row, int k, const auto& vector) {
    Element* line = source.output<Element>(place.batch, first_row + row) + first_k;
    Vector<uint32, 4> words;
    memcpy(&words, &vector, 16);
    if (row < rows && k < depth) *reinterpret_cast<Vector<uint32, 4>*>(line + k) = words;
  };

  // All loads are issued before the first is used.
  Vector<uint32, 4> loaded[loads];
  if (source.operand.k_major) {
    constexpr int per_row = pack_depth / count, row_step = pack_threads / per_row;
    const int row = threadIdx.x / per_row, k = threadIdx.x % per_row * count;
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      loaded[i] = load(row + i * row_step, k, row + i * row_step < rows ? depth - k : 0);
    }
#pragma unroll
    for (int i = 0; i < loads; ++i) store(row + i * row_step, k, loaded[i]);
    return;
  }

  // The swizzle gives each of the eight threads that build one output line its own banks.
  __shared__ Vector<uint32, 4> tile[pack_depth][8];
  const int unit = threadIdx.x % 8;
#pragma unroll
  for (int i = 0; i < loads; ++i) {
    const int k = threadIdx.x / 8 + i * pack_threads / 8;
    loaded[i] = load(unit * count, k, k < depth ? rows - unit * count : 0);
  }
#pragma unroll
  for (int i = 0; i < loads; ++i) {
    const int k = threadIdx.x / 8 + i * pack_threads / 8;
    tile[k][unit ^ k / count % 8] = loaded[i];
  }
  __syncthreads();

  // A thread reads a word of neighbouring rows at each of `count` k, and writes a vector for each.
  constexpr int together = larger(4 / sizeof(Element), 1), words = tile_rows / together;
#pragma unroll
  for (int index = threadIdx.x / 8; index < words * pack_depth / tile_rows;
       index += pack_threads / 8) {
    const int row = index % words * together, k = (index / words * 8 + unit) * count;
    Vector<Element, count> vectors[together];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const Element* line = reinterpret_cast<const Element*>(&tile[k + i][row / count ^ unit]);
      const auto word = *reinterpret_cast<const Vector<Element, together>*>(line + row % count);
#pragma unroll
      for (int j = 0; j < together; ++j) vectors[j][i] = word[j];
    }
#pragma unroll
    for (int j = 0; j < together; ++j) store(row + j, k, vectors[j]);
  }
}

}  // namespace gemm
