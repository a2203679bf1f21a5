// How the sums of a tile that is a multiple of 64 wide get to C.
#pragma once

#include "ptx/load.cuh"
#include "ptx/matrix.cuh"
#include "wgmma/lines.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct Writer {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = Scalar[P::tile_y / 2];

  char* staging;
  const Parameters<Scalar>& parameters;
  const ptx::TensorMap* c_map;  // null unless the copy engine can store C
  int consumer;
  int thread;    // in the warpgroup
  int slot = 0;  // the next of the staging memory's slots

  // Before the main loop: has L2 fetch what the epilogue will read.
  __device__ __forceinline__ void prepare(const Work& work) const {
    const Epilogue<Scalar>& epilogue = parameters.epilogue;
    if (work.partial >= 0 || (epilogue.beta == 0 && !epilogue.bias)) return;
    const Output& c = parameters.c;
    const bool swapped = parameters.swapped;
    const int x = work.x + P::first_row(consumer, 0), first_row = swapped ? work.y : x;
    const int first_column = swapped ? x : work.y, width = swapped ? P::strips * 64 : P::tile_y;
    const int last_row = smaller(first_row + (swapped ? P::tile_y : P::strips * 64), c.m);
    const int last_column = epilogue.beta == 0 ? 0 : smaller(first_column + width, c.n);
#pragma unroll 1
    for (int row = first_row + thread % 4 * chunk_width; row < last_row; row += 4 * chunk_width) {
      if (epilogue.bias && thread < 4)
        ptx::prefetch_line(static_cast<const Out*>(epilogue.bias) + row);
#pragma unroll 1
      for (int column = first_column + thread / 4; column < last_column; column += 32) {
        ptx::prefetch_line(c.at<Out>(work.batch, row, column));
      }
    }
  }

  __device__ __forceinline__ void write(Sums (&sums)[P::strips], const Work& work) {
    // fp64's epilogue is too long to unroll over a tile.
    if constexpr (!P::has_doubles) {
      const bool is_final = work.partial < 0 && parameters.schedule.cluster_slices == 1;
      if (parameters.swapped && is_final && (c_map || parameters.epilogue.beta == 0)) {
        apply_epilogue<true>(sums, work);
        if (c_map) return write_boxes<true>(sums, work);
        return write_lines(sums, work);
      }
      if constexpr (P::through_registers) {
        if (c_map && is_final) {
          apply_epilogue<false>(sums, work);
          return write_boxes<false>(sums, work);
        }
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

  // The fast way: finished values go to shared memory in chunks, and the copy engine stores them
  // while the next tile is multiplied.
  template <bool Swapped>
  __device__ __forceinline__ void write_boxes(Sums (&sums)[P::strips], const Work& work) {
#pragma unroll
    for (int strip = 0; strip < P::strips; ++strip) {
      const int x = work.x + P::first_row(consumer, strip);
#pragma unroll
      for (int chunk = 0; chunk < P::tile_y / chunk_width; ++chunk) {
        char* box = staging + slot * slot_bytes;
        slot = slot + 1 == slots ? 0 : slot + 1;
        if (thread == 0) ptx::wait_for_stores<slots - 1>();
        synchronize();
        fill_chunk<Swapped>(box, sums[strip] + chunk * chunk_width / 2);
        ptx::fence_async_proxy();
        synchronize();
        if (thread == 0) {
          const int y = work.y + chunk * chunk_width;
          if constexpr (Swapped) {
            ptx::store_box(c_map, y, x, work.batch, box);
          } else {
#pragma unroll
            for (int row = 0; row < 64; row += chunk_width) {
              ptx::store_box(c_map, x + row, y, work.batch, box + row * row_bytes);
            }
          }
          ptx::commit_stores();
        }
      }
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ void apply_epilogue(Sums (&sums)[P::strips], const Work& work) {
    const Output& c = parameters.c;
    if (parameters.epilogue.only_scales() && parameters.epilogue.alpha == 1) return;
    // Sums go in pieces, so that there are registers for all that a piece has to load.
    constexpr bool is_crowded = P::tile_y % 128 != 0 || P::promotes;
    constexpr int count = is_crowded ? 32 : 64, pieces = P::tile_y / 2 / count;
#pragma unroll
    for (int piece = 0; piece < P::strips * pieces; ++piece) {
      const int strip = piece / pieces, start = piece % pieces * count;
      const int x = work.x + P::first_row(consumer, strip) + P::row_of(thread, 0);
      const int y = work.y + P::column_of(thread, start), row = Swapped ? y : x,
                column = Swapped ? x : y;
      // How far sum i is from the first, in C.
      auto down = [](int i) { return Swapped ? P::column_of(0, i) : P::row_of(0, i / 2 % 2); };
      auto across = [](int i) { return Swapped ? P::row_of(0, i / 2 % 2) : P::column_of(0, i); };
      const int rows_left = c.m - row, columns_left = c.n - column;
      const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
      // C is read only where it is aligned, so two rows at a time.
      using Pair = Vector<Out, 2>;
      Pair pairs[2];
      auto old = [&](int i) {
        Pair& pair = pairs[across(i) != across(i & ~3)];
        if (down(i) % 2 == 0) {
          const bool exists = down(i) < rows_left && across(i) < columns_left;
          const Out* place = c.at<Out>(work.batch, row, column + across(i)) + down(i);
          pair = ptx::load_if(exists, reinterpret_cast<const Pair*>(place));
        }
        return widen(pair[down(i) % 2]);
      };
      // Four sums have two rows of C between them.
      Scalar biases[2];
      auto bias_of = [&](int i) {
        Scalar& own = biases[down(i) != down(i & ~3)];
        if (across(i) == 0 && (Swapped || i < 4))
          own = widen(ptx::load_if(down(i) < rows_left, bias + row + down(i)));
        return own;
      };
      parameters.epilogue(*reinterpret_cast<Scalar(*)[count]>(sums[strip] + start), old, bias_of);
    }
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
