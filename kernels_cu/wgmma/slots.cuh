// The fast way to C, if it is aligned: a consumer puts finished values in a ring of slots of shared
// memory (wgmma/box_writer.cuh), and a warp beside the producer stores them (wgmma/storer.cuh).
#pragma once

#include "wgmma/policy.cuh"

namespace gemm::wgmma {

// A slot holds a chunk: 64 rows of X by `width` of Y, or by the rest of a strip, as swizzled lines
// that run along C's columns.
template <class P>
struct Slots {
  static constexpr int width = row_bytes / sizeof(typename P::Out), bytes = 64 * row_bytes;
  static constexpr int count = P::staging_bytes / bytes;
  static constexpr int strip_chunks = divide_up(P::tile_y, width);
  static constexpr int chunks = P::strips * strip_chunks;
  // Otherwise Y's rows cannot run along C's columns: a short chunk would not fill its lines.
  static constexpr bool has_whole_chunks = P::tile_y % width == 0;
  static constexpr int bias_count = larger(P::tile_y, 64 * P::strips);
  static_assert(count <= most_slots && count * bytes + 4 * bias_count <= P::staging_bytes,
                "the biases lie behind the slots");

  typename P::Shared& shared;
  int consumer;
  Cursor<count> cursor = {};

  __device__ __forceinline__ char* memory() const {
    return shared.staging[consumer] + cursor.stage * bytes;
  }
  __device__ __forceinline__ ptx::Barrier* offered() const {
    return &shared.offered[consumer][cursor.stage];
  }
  __device__ __forceinline__ ptx::Barrier* filled() const {
    return &shared.filled[consumer][cursor.stage];
  }

  // Of the consumer's rows of C. They come with a tile's first slot.
  __device__ __forceinline__ typename P::Scalar* biases() const {
    return reinterpret_cast<typename P::Scalar*>(shared.staging[consumer] + count * bytes);
  }

  __device__ __forceinline__ void initialize() const {
#pragma unroll
    for (int slot = 0; slot < count; ++slot) {
      ptx::initialize(&shared.offered[consumer][slot], 1);
      ptx::initialize(&shared.filled[consumer][slot], 4);
    }
  }
};

}  // namespace gemm::wgmma
