// Copies operands of any alignment and either major into the form that every main loop can read:
// k-major, with aligned rows. Only an element's size matters.
#include "support/preparation.cuh"

namespace gemm {

constexpr int pack_threads = 256;
constexpr int pack_depth = 128;  // a tile is 128 bytes' worth of rows by this much k

using Unit = Vector<uint32, 4>;

// 16 bytes from any address. To `fetch` starts the loads and to `finish` waits for them, so a
// thread can have several in flight. Bytes past a line's end are the next line's: nothing reads
// them.
struct Loose {
  const char* first;
  Unit units[2];

  // The aligned units that hold them, unless that would reach past the operand's end.
  __device__ __forceinline__ void fetch(const void* address, bool exists, const char* end) {
    first = exists ? static_cast<const char*>(address) : nullptr;
    const Unit* aligned = reinterpret_cast<const Unit*>(first - offset());
    units[0] = units[1] = {};
    if (exists && first + 32 <= end) units[0] = aligned[0];
    if (exists && first + 32 <= end && offset()) units[1] = aligned[1];
  }

  __device__ __forceinline__ Unit finish(const char* end) const {
    uint32 words[8];
    memcpy(words, units, 32);
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = offset() & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = offset() & 4 ? words[i + 1] : words[i];
    Unit result;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      result[i] = __funnelshift_r(words[i], words[i + 1], 8 * (offset() % 4));
    if (first && first + 32 > end) {
#pragma unroll 1
      for (int byte = smaller(end - first, 16) - 1; byte >= 0; --byte) {
#pragma unroll
        for (int i = 3; i > 0; --i) result[i] = __funnelshift_r(result[i - 1], result[i], 24);
        result[0] = result[0] << 8 | uint8(first[byte]);
      }
    }
    return result;
  }

  __device__ __forceinline__ uint32 offset() const { return reinterpret_cast<uint64>(first) % 16; }
};

template <class Element>
__global__ void __launch_bounds__(pack_threads, 4) pack(const __grid_constant__ Sources sources) {
  constexpr int count = 16 / sizeof(Element), tile_rows = 8 * count;
  constexpr int loads = pack_depth * 8 / pack_threads;
  ptx::allow_next_grid();
  const bool is_y = int(blockIdx.x) >= sources.of[0].tiles;
  const Source& source = sources.of[is_y];
  const auto place = source.locate(blockIdx.x - (is_y ? sources.of[0].tiles : 0));
  const int first_row = place.row * tile_rows, first_k = place.k * pack_depth;
  const int rows = source.operand.rows - first_row, depth = source.k - first_k;
  const char* end = reinterpret_cast<const char*>(
      source.input<Element>(place.batch, source.operand.rows - 1, source.k - 1) + 1);
  Loose loaded[loads];
  auto fetch = [&](int i, int row, int k) {
    loaded[i].fetch(source.input<Element>(place.batch, first_row + row, first_k + k),
                    row < rows && k < depth, end);
  };
  auto store = [&](int row, int k, const auto& vector) {
    Element* line = source.output<Element>(place.batch, first_row + row) + first_k;
    Unit words;
    memcpy(&words, &vector, 16);
    if (row < rows && k < depth) *reinterpret_cast<Unit*>(line + k) = words;
  };

  if (source.operand.k_major) {
    constexpr int per_row = pack_depth / count, row_step = pack_threads / per_row;
    const int row = threadIdx.x / per_row, k = threadIdx.x % per_row * count;
#pragma unroll
    for (int i = 0; i < loads; ++i) fetch(i, row + i * row_step, k);
#pragma unroll
    for (int i = 0; i < loads; ++i) store(row + i * row_step, k, loaded[i].finish(end));
    return;
  }

  // The swizzle gives each of the eight threads that build one output line its own banks.
  __shared__ Unit tile[pack_depth][8];
  const int unit = threadIdx.x % 8;
#pragma unroll
  for (int i = 0; i < loads; ++i) fetch(i, unit * count, threadIdx.x / 8 + i * pack_threads / 8);
#pragma unroll
  for (int i = 0; i < loads; ++i) {
    const int k = threadIdx.x / 8 + i * pack_threads / 8;
    tile[k][unit ^ k / count % 8] = loaded[i].finish(end);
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
