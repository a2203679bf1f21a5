// How the sums of a tile that is a multiple of 64 wide get to C.
#pragma once

#include "ptx/matrix.cuh"
#include "wgmma/finisher.cuh"
#include "wgmma/lines.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct Writer {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = typename P::Sums;

  char* staging;
  const Parameters<Scalar>& parameters;
  int consumer;
  int thread;                   // in the warpgroup
  const ptx::TensorMap* c_map;  // null unless the copy engine can store C
  int slot = 0;                 // the next of the staging memory's slots
  Finisher<P> finisher{parameters, consumer, thread};

  __device__ __forceinline__ void prepare(const Work& work) { finisher.prepare(work); }

  __device__ __forceinline__ void write(Sums (&sums)[P::strips], const Work& work) {
    // fp64's epilogue is too long to unroll over a tile.
    if constexpr (!P::has_doubles) {
      const bool is_final = work.partial < 0 && parameters.schedule.cluster_slices == 1;
      if (parameters.swapped && is_final && (c_map || parameters.epilogue.beta == 0)) {
        finish_and_store<true>(sums, work);
        if (!c_map) write_lines(sums, work);
        return;
      }
      if constexpr (P::through_registers) {
        if (c_map && is_final) return finish_and_store<false>(sums, work);
      }
    }
    write_patches(sums, work);
  }

  // Shared memory must outlast whatever still reads it.
  __device__ __forceinline__ void finish() {
    if (thread == 0) ptx::wait_for_stores<0>();
    if (parameters.schedule.cluster_slices > 1) ptx::cluster_barrier();
  }

 private:
  static constexpr int chunk_width = row_bytes / sizeof(Out), slot_bytes = 64 * row_bytes;
  static constexpr int slots = P::staging_bytes / slot_bytes;
  static constexpr bool has_room = P::staging_bytes >= Patch<Scalar, 64, 64>::bytes;
  static constexpr int patch_width = has_room ? 64 : 32;
  static_assert(Patch<Scalar, 64, patch_width>::bytes <= P::staging_bytes, "too little staging");

  __device__ __forceinline__ void synchronize() { ptx::named_barrier(1 + consumer, 128); }

  // Piece by piece, so that one is stored while the next gets its epilogue. With no `c_map`, only
  // the epilogue.
  template <bool Swapped>
  __device__ __forceinline__ void finish_and_store(Sums (&sums)[P::strips], const Work& work) {
    constexpr int count = Finisher<P>::count;
#pragma unroll
    for (int strip = 0; strip < P::strips; ++strip) {
#pragma unroll
      for (int start = 0; start < P::tile_y / 2; start += count) {
        finisher.template apply<Swapped>(sums[strip], strip, start, work);
        if (!c_map) continue;
#pragma unroll
        for (int i = start; i < start + count; i += chunk_width / 2) {
          write_box<Swapped>(sums[strip] + i, work.x + P::first_row(consumer, strip),
                             work.y + 2 * i, work.batch);
        }
      }
    }
  }

  // The fast way: finished values go to shared memory in chunks, and the copy engine stores them
  // while the next tile is multiplied.
  template <bool Swapped>
  __device__ __forceinline__ void write_box(const Scalar* values, int x, int y, int batch) {
    char* box = staging + slot * slot_bytes;
    slot = slot + 1 == slots ? 0 : slot + 1;
    if (thread == 0) ptx::wait_for_stores<slots - 1>();
    synchronize();
    fill_chunk<Swapped>(box, values);
    ptx::fence_async_proxy();
    synchronize();
    if (thread != 0) return;
    if constexpr (Swapped) {
      ptx::store_box(c_map, y, x, batch, box);
    } else {
#pragma unroll
      for (int row = 0; row < 64; row += chunk_width) {
        ptx::store_box(c_map, x + row, y, batch, box + row * row_bytes);
      }
    }
    ptx::commit_stores();
  }

  // The longest piece of a tile's column that a warp has staging for.
  template <int Length = P::tile_y>
  __device__ static constexpr int line_length() {
    if constexpr (Lines<Out, Length>::bytes <= P::staging_bytes / 4) {
      return Length;
    } else {
      return line_length<Length / 2>();
    }
  }

  // Where Y's rows run along C's columns, but these are not aligned as the copy engine needs.
  __device__ __forceinline__ void write_lines(Sums (&sums)[P::strips], const Work& work) {
    const Output& c = parameters.c;
    constexpr int length = line_length(), pieces = P::tile_y / length;
    constexpr int spacing = P::through_registers ? 2 : 1;  // see Policy::row_of
#pragma unroll 1
    for (int index = 0; index < P::strips * 2 * pieces; ++index) {
      const int x = work.x + P::first_row(consumer, index / (2 * pieces)) +
                    P::row_of(thread & -32, index / pieces % 2);
      const int y = work.y + index % pieces * length;
      if (y >= c.m) continue;
      const Lines<Out, length> lines{staging + thread / 32 * (P::staging_bytes / 4),
                                     c.at<Out>(work.batch, y, x), spacing * c.leading, thread % 32};
      with_constant<P::strips * 2 * pieces>(index, [&](int constant) {
        const Scalar* values = sums[constant / (2 * pieces)] + constant % pieces * length / 2;
        lines.put([&](int i) {
          return narrow<Out>(values[i / 2 * 4 + constant / pieces % 2 * 2 + i % 2]);
        });
      });
      lines.store(divide_up(c.n - x, spacing), c.m - y);
    }
  }

  // Loops stay rolled, so that a long store is compiled once. But registers cannot be indexed by a
  // variable, so this searches for the constant that equals it.
  template <int Count, class Body>
  __device__ __forceinline__ static void with_constant(int index, Body body) {
#pragma unroll
    for (int constant = 0; constant < Count; ++constant) {
      if (index == constant) body(constant);
    }
  }

  // 64 rows of X by `chunk_width` of Y, as swizzled lines that run along C's columns.
  template <bool Swapped>
  __device__ __forceinline__ void fill_chunk(char* box, const Scalar* values) {
    auto store_pair = [&](int line, int place, Scalar first, Scalar second) {
      *reinterpret_cast<Vector<Out, 2>*>(box + swizzled(line, place * sizeof(Out))) = {
          narrow<Out>(first), narrow<Out>(second)};
    };
    if constexpr (sizeof(Out) == 2 && !P::through_registers) {
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += 8) {
        uint32 pairs[4];
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          pairs[j] = narrow_pair<Out>(values[i + 2 * j], values[i + 2 * j + 1]);
        }
        const int line = thread / 32 * 16 + thread % 16;
        ptx::store_matrices(box + swizzled(line, 4 * i + (thread & 16)), pairs);
      }
    } else if constexpr (Swapped) {
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += 2) {
        store_pair(P::row_of(thread, i / 2 % 2), P::column_of(thread, i), values[i], values[i + 1]);
      }
    } else {
      const int row = P::row_of(thread, 0), first_line = row / chunk_width * chunk_width;
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += i % 2 ? 3 : 1) {
        store_pair(first_line + P::column_of(thread, i), row % chunk_width, values[i],
                   values[i + 2]);
      }
    }
  }

  // The general way: any alignment, beta, and both kinds of split-K.
  __device__ __forceinline__ void write_patches(Sums (&sums)[P::strips], const Work& work) {
    const Patch<Scalar, 64, patch_width, (P::strips * P::tile_y > 256)> patch{
        reinterpret_cast<Scalar*>(staging)};
    constexpr int per_strip = P::tile_y / patch_width, count = patch_width / 2;
    const bool in_cluster = parameters.schedule.cluster_slices > 1;
    auto fill = [&](auto swapped, const Scalar* values) {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        patch.template at<decltype(swapped)::value>(P::row_of(thread, i / 2 % 2),
                                                    P::column_of(thread, i)) = values[i];
      }
    };
    if (thread == 0) ptx::wait_for_stores<0>();
#pragma unroll 1
    for (int index = 0; index < P::strips * per_strip; ++index) {
      in_cluster&& index > 0 ? ptx::cluster_barrier() : synchronize();
      with_constant<P::strips * per_strip>(index, [&](int constant) {
        const Scalar* values = sums[constant / per_strip] + constant % per_strip * count;
        specialise(parameters.swapped, [&](auto swapped) { fill(swapped, values); });
      });
      in_cluster ? ptx::cluster_barrier() : synchronize();
      patch.template store<Out, 128>(parameters, work, P::first_row(consumer, index / per_strip),
                                     index % per_strip * patch_width, thread);
    }
  }
};

}  // namespace gemm::wgmma
