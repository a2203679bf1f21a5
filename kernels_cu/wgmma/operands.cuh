// How the tensor cores are pointed at a stage. One step is four instructions of 32 bytes of k.
#pragma once

#include "common/halves.cuh"
#include "ptx/matrix.cuh"
#include "ptx/wgmma.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

constexpr int instructions_per_step = 4;

using Fragments = uint32[instructions_per_step][4];  // a lane's share of one step of a strip

// A matrix descriptor counts 16-byte units. Groups of eight 128-byte rows are 1024 bytes apart;
// where rows of the operand run along memory, its boxes of 64 are 8192 bytes apart.
template <bool KMajor = true>
struct Descriptor {
  static constexpr int stride = (KMajor ? 32 : 2048) / 16;  // from one instruction to the next
  uint32 start;

  __device__ __forceinline__ explicit Descriptor(const char* tile)
      : start((ptx::shared_address(tile) & 0x3ffff) / 16 | (KMajor ? 1 : 8192 / 16) << 16) {}

  __device__ __forceinline__ Descriptor operator+(int bytes) const {
    Descriptor moved = *this;
    moved.start += uint32(bytes) / 16;
    return moved;
  }

  __device__ __forceinline__ uint64 bits() const {
    constexpr uint64 swizzle_128 = 1ull << 62, group_stride = 1024ull / 16 << 32;
    return swizzle_128 | group_stride | start;
  }
};

// A warp's 16 rows of X from `first_row`, out of boxes in which each 128-byte line is one k. Lane
// (g, t) = (lane / 4, lane % 4) gets rows 2g and 2g + 1, at bytes 4t and 16 + 4t of k.
template <class Input>
__device__ __forceinline__ void load_transposed(uint32 (&fragment)[4], const char* tile,
                                                int first_row, int instruction, int lane) {
  constexpr int depth = row_bytes / sizeof(Input);
  const char* box = tile + first_row / depth * depth * row_bytes + instruction * depth * 32;
  const int byte = first_row % depth * sizeof(Input), g = lane / 4, t = lane % 4;
  if constexpr (sizeof(Input) == 4) {
    // Half of the lanes take k = t + 4 before k = t, or they would meet the others in a bank.
    const int flip = g & 2 ? 4 : 0;
    using Pair = Vector<uint32, 2>;
    const Pair first = *reinterpret_cast<const Pair*>(box + swizzled(t + flip, byte + 8 * g));
    const Pair second = *reinterpret_cast<const Pair*>(box + swizzled(t + 4 - flip, byte + 8 * g));
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      fragment[i] = flip ? second[i] : first[i];
      fragment[2 + i] = flip ? first[i] : second[i];
    }
  } else {
    // ldmatrix transposes pairs of bytes: from two matrices a lane gets two rows at four k, which
    // byte permutations then sort. Lanes with t >= 2 get their k in the order 2, 3, 0, 1, which
    // puts the eight lines of each matrix in different banks.
    const int matrix = lane / 8, line = lane % 8;
    const int k = matrix / 2 * 16 + line / 2 * 4 + (matrix % 2 ^ line / 4) * 2 + line % 2;
    uint32 pairs[4];
    ptx::load_matrices<true>(pairs, box + swizzled(k, byte));
    const uint32 even_bytes = t < 2 ? 0x6420 : 0x2064;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      fragment[i] = __byte_perm(pairs[i & 2], pairs[i | 1], even_bytes + i % 2 * 0x1111);
    }
  }
}

// The same rows and bytes, of an X that is k-major.
__device__ __forceinline__ void load_k_major(uint32 (&fragment)[4], const char* tile, int first_row,
                                             int instruction, int lane) {
  const int row = first_row + lane % 8 * 2 + lane / 8 % 2;
  ptx::load_matrices<false>(fragment, tile + swizzled(row, instruction * 32 + lane / 16 * 16));
}

// A thread's floats of rows `row` and `row + 1` for one step, in the order of its fragments.
template <bool KMajor, int Bytes>
__device__ __forceinline__ void load_floats(float (&values)[2][16], const char (&planes)[2][Bytes],
                                            int row, int lane) {
  constexpr int depth = row_bytes / sizeof(float);
  auto load = [&](int i, int offset) {
    return *reinterpret_cast<const Vector<float, 2>*>(planes[i / 8] + offset);
  };
  auto k_of = [&](int i) { return i % 8 / 2 * 8 + lane % 4 * 2 + i % 2; };
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if constexpr (KMajor) {
      const auto pair = load(i, swizzled(row + i % 2, k_of(i & ~1) * sizeof(float)));
      values[i % 2][i & ~1] = pair[0], values[i % 2][i | 1] = pair[1];
    } else {
      const int box = row / depth * depth * row_bytes;
      const auto pair = load(i, box + swizzled(k_of(i), row % depth * sizeof(float)));
      values[0][i] = pair[0], values[1][i] = pair[1];
    }
  }
}

// Those two rows as fp16x3's halves.
struct SplitRows {
  Fragments high, low;
  float scales[2];

  __device__ __forceinline__ SplitRows(const float (&values)[2][16], Counts& counts) {
    const Halves<4> rows[] = {Halves<4>(values[0]), Halves<4>(values[1])};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      scales[half] = rows[half].scale;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        high[i / 2][i % 2 * 2 + half] = rows[half].high[i];
        low[i / 2][i % 2 * 2 + half] = rows[half].low[i];
      }
    }
#pragma unroll
    for (int i = 0; i < instructions_per_step; ++i) ptx::pin(high[i]), ptx::pin(low[i]);
#pragma unroll
    for (const auto& row : rows) counts.include(row.counts());
  }
};

// Two doubles of row `first_row + lane / 4`, for half a step. Which k a lane gets is free, so long
// as X and Y agree: these keep eight lanes' pairs, and sixteen lanes' doubles, in separate banks.
template <bool KMajor>
struct Doubles {
  int first;  // where this lane's first is, for row 0 and half 0

  __device__ __forceinline__ explicit Doubles(int lane) {
    const int k = 2 * (0x6530 >> lane % 4 * 4 & 7), g = lane / 4;
    first = KMajor ? swizzled(g, 8 * k) : swizzled(k, 8 * g);
  }

  __device__ __forceinline__ const double* at(const char* tile, int first_row, int half,
                                              int i) const {
    const int k = 2 * half + i, boxes = first_row / 16 * 16 * row_bytes;
    const int place = KMajor ? first_row * row_bytes + (first ^ 16 * half) + 8 * i
                             : boxes + (first ^ swizzled(k, first_row % 16 * 8));
    return reinterpret_cast<const double*>(tile + place);
  }
};

}  // namespace gemm::wgmma
