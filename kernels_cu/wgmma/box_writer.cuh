// The fast way to C, if it is aligned: finished values go to slots of shared memory, and the copy
// engine stores them while the next tile is multiplied. For beta, it first fills them from C.
#pragma once

#include "ptx/branch.cuh"
#include "ptx/load.cuh"
#include "ptx/matrix.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

// A slot holds 64 rows of X by `slot_width` of Y, as swizzled lines that run along C's columns.
template <class P>
struct BoxWriter {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = typename P::Sums;

  static constexpr int slot_width = row_bytes / sizeof(Out), slot_bytes = 64 * row_bytes;
  static constexpr int slots = P::staging_bytes / slot_bytes;
  static constexpr int bias_count = divide_up(larger(P::tile_y, 64 * P::strips), 128);
  static_assert(slots <= most_slots && slots * slot_bytes + 512 * bias_count <= P::staging_bytes,
                "the biases lie behind the slots");

  typename P::Shared& shared;
  const Parameters<Scalar>& parameters;
  const ptx::TensorMap& c_map;
  int consumer;
  int thread;  // in the warpgroup
  Cursor<slots> cursor = {};
  Bits<Out> biases[bias_count] = {};

  // Before the main loop, which then hides the wait for memory.
  __device__ __forceinline__ void prepare(const Work& work) {
    if constexpr (!P::alternates) load_biases(work);
    if (parameters.epilogue.beta == 0 || thread != 0) return;
    ptx::wait_for_stores<0>();
    with_way_round([&](auto swapped) {
      constexpr bool Swapped = decltype(swapped)::value;
#pragma unroll 1
      for (int chunk = 0; chunk < chunks; ++chunk) {
        if (chunk < slots) {
          fetch<Swapped>(chunk, (cursor.stage + chunk) % slots, work);
        } else {
          for_each_box<Swapped>(chunk, work, [&](int inner, int outer, int) {
            ptx::prefetch_box(&c_map, inner, outer, work.batch);
          });
        }
      }
    });
  }

  __device__ __forceinline__ void write(Sums (&sums)[P::strips], const Work& work) {
    with_way_round([&](auto swapped) {
      constexpr bool Swapped = decltype(swapped)::value;
      if (parameters.epilogue.changes_nothing()) {
#pragma unroll
        for (int piece = 0; piece < pieces; ++piece) {
          if (opens(piece)) wait_until_stored();
          put<Swapped>(sums_of(sums, piece), piece);
          if (closes(piece)) store<Swapped>(chunk_of(piece), work, false);
        }
      } else {
        const bool is_smooth = parameters.epilogue.is_smooth() && parameters.epilogue.beta == 0;
        specialise<!has_smooth_loop, false>(is_smooth, [&](auto smooth) {
          finish_and_write<Swapped, decltype(smooth)::value>(sums, work);
        });
      }
    });
  }

 private:
  // A chunk of sums fills a slot, or ends a strip. They get their epilogue in smaller pieces.
  static constexpr int piece_width =
      P::is_crowded || P::tile_y % slot_width ? smaller(P::tile_y, 32) : slot_width;
  static constexpr int count = piece_width / 2;
  static constexpr int strip_pieces = P::tile_y / piece_width, pieces = P::strips * strip_pieces;
  static constexpr int chunk_pieces = slot_width / piece_width;
  static constexpr int strip_chunks = divide_up(P::tile_y, slot_width);
  static constexpr int chunks = P::strips * strip_chunks;
  static constexpr bool has_whole_chunks = P::tile_y % slot_width == 0;
  static constexpr bool moves_matrices = sizeof(Out) == 2 && !P::through_registers;
  // A smooth activation gets a loop with no branches round it where it costs the most: in the
  // largest tiles of the fastest types, whose tensor cores stand idle meanwhile.
  static constexpr bool has_smooth_loop =
      sizeof(typename P::Input) < 4 && same<Scalar, float> && P::tile_x * P::tile_y == 128 * 256;

  __device__ static int part_of(int piece) { return piece % strip_pieces % chunk_pieces; }
  __device__ static bool opens(int piece) { return part_of(piece) == 0; }
  __device__ static bool closes(int piece) { return opens(piece + 1); }
  __device__ static int chunk_of(int piece) {
    return piece / strip_pieces * strip_chunks + piece % strip_pieces / chunk_pieces;
  }
  __device__ static const Scalar* sums_of(const Sums (&sums)[P::strips], int piece) {
    return sums[piece / strip_pieces] + piece % strip_pieces * count;
  }

  // Where Y's rows run along C's columns, a chunk that ends early would not fill its lines.
  template <class Body>
  __device__ __forceinline__ void with_way_round(Body body) const {
    specialise<!has_whole_chunks, false>(parameters.swapped, body);
  }

  __device__ __forceinline__ char* slot(int index) const {
    return shared.staging[consumer] + index * slot_bytes;
  }

  __device__ __forceinline__ void load_biases(const Work& work) {
    const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
    const int first_row = parameters.swapped ? work.y : work.x + P::first_row(consumer, 0);
#pragma unroll
    for (int i = 0; i < bias_count; ++i) {
      const int row = first_row + 128 * i + thread;
      biases[i] = ptx::load_if(bias && row < parameters.c.m, bias + row);
    }
  }

  // The loop stays rolled. Other kernels evict the code between launches, and fetching all of it
  // from memory would take longer than the loop's branches do.
  template <bool Swapped, bool IsSmooth>
  __device__ __forceinline__ void finish_and_write(Sums (&sums)[P::strips], const Work& work) {
    const Epilogue<Scalar>& epilogue = parameters.epilogue;
    const bool reads_c = !IsSmooth && epilogue.beta != 0;
    stage_biases(work);
    wait_until_stored();
#pragma unroll 1
    for (int piece = 0; piece < pieces; ++piece) {
      Scalar values[count];
      ptx::with_constant<pieces>(piece, [&](int constant) {
        epilogue.scale(values, sums_of(sums, constant),
                       [&](int i) { return staged_bias<Swapped>(constant, i); });
      });
      if (reads_c) {
        if (opens(piece)) ptx::wait(&shared.fetched[consumer][cursor.stage], cursor.parity);
        add_old<Swapped>(values, piece);
      }
      if constexpr (IsSmooth) {
        epilogue.activate_smoothly(values);
      } else {
        epilogue.activate(values);
      }
      if (slots == 1 && piece > 0 && !reads_c && opens(piece)) wait_until_stored();
      put<Swapped>(values, piece);
      if (!closes(piece)) continue;
      // The next slot is likely to be free by now, and then one barrier can say both.
      if constexpr (slots > 1) {
        if (thread == 0) ptx::wait_for_stores<slots - 2>();
      }
      store<Swapped>(chunk_of(piece), work, reads_c);
    }
  }

  __device__ __forceinline__ Scalar* staged_biases() const {
    return reinterpret_cast<Scalar*>(slot(slots));
  }

  // Without a bias they are zeros.
  __device__ __forceinline__ void stage_biases(const Work& work) {
    if constexpr (P::alternates) load_biases(work);  // it has more time than registers
#pragma unroll
    for (int i = 0; i < bias_count; ++i) {
      staged_biases()[128 * i + thread] = widen(from_bits<Out>(biases[i]));
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ Scalar staged_bias(int piece, int i) const {
    const int x = piece / strip_pieces * 64 + P::row_of(thread, 0) + P::row_of(0, i / 2 % 2);
    const int y = piece % strip_pieces * piece_width + P::column_of(thread, 0) + P::column_of(0, i);
    return staged_biases()[Swapped ? y : x];
  }

  __device__ __forceinline__ void wait_until_stored() const {
    if (thread == 0) ptx::wait_for_stores<slots - 1>();
    P::synchronize(consumer);
  }

  template <bool Swapped>
  __device__ static uint32 offset_of(uint32 x, uint32 y) {
    const uint32 line = Swapped ? x : x / slot_width * slot_width + y;
    return swizzled(line, (Swapped ? y : x % slot_width) * sizeof(Out));
  }

  // Where sum i of a piece goes, if the thread's first goes to (x, y). The two have no bit in
  // common, so they are swizzled apart, and most of the address is a constant.
  template <bool Swapped>
  __device__ __forceinline__ Out* place(int piece, int i, int x, int y) const {
    const uint32 first = offset_of<Swapped>(x, y + part_of(piece) * piece_width);
    const uint32 step = offset_of<Swapped>(P::row_of(0, i / 2 % 2), P::column_of(0, i));
    return reinterpret_cast<Out*>(slot(cursor.stage) + (first ^ step % row_bytes) +
                                  step / row_bytes * row_bytes);
  }

  template <bool Swapped>
  __device__ __forceinline__ Out* place(int piece, int i) const {
    return place<Swapped>(piece, i, P::row_of(thread, 0), P::column_of(thread, 0));
  }

  // The line that this thread names, when its warp moves sums i to i + 7 as four matrices.
  template <bool Swapped>
  __device__ __forceinline__ Out* matrix_line(int piece, int i) const {
    const int matrix = thread % 32 / 8, line = thread % 8;
    return place<Swapped>(piece, i, thread / 32 * 16 + matrix % 2 * 8 + (Swapped ? line : 0),
                          matrix / 2 * 8 + (Swapped ? 0 : line));
  }

  template <bool Swapped>
  __device__ __forceinline__ void add_old(Scalar (&values)[count], int piece) const {
    if constexpr (moves_matrices) {
      uint32 pairs[4];
      parameters.epilogue.add_old(values, [&](int i) {
        if (i % 8 == 0) ptx::load_matrices<!Swapped>(pairs, matrix_line<Swapped>(piece, i));
        return widen(from_bits<Out>(pairs[i / 2 % 4] >> i % 2 * 16));
      });
    } else {
      parameters.epilogue.add_old(values, [&](int i) { return widen(*place<Swapped>(piece, i)); });
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ void put(const Scalar* values, int piece) const {
    if constexpr (moves_matrices) {
#pragma unroll
      for (int i = 0; i < count; i += 8) {
        uint32 pairs[4];
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          pairs[j] = narrow_pair<Out>(values[i + 2 * j], values[i + 2 * j + 1]);
        }
        ptx::store_matrices<!Swapped>(matrix_line<Swapped>(piece, i), pairs);
      }
    } else if constexpr (Swapped || P::through_registers) {
      constexpr int below = Swapped ? 1 : 2;  // the sum that is next in its column of C
#pragma unroll
      for (int i = 0; i < count; ++i) {
        if (i & below) continue;
        *reinterpret_cast<Vector<Out, 2>*>(place<Swapped>(piece, i)) = {
            narrow<Out>(values[i]), narrow<Out>(values[i + below])};
      }
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i) *place<Swapped>(piece, i) = values[i];
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ void store(int chunk, const Work& work, bool reads_c) {
    ptx::fence_async_proxy();
    P::synchronize(consumer);
    if (thread == 0) {
      for_each_box<Swapped>(chunk, work, [&](int inner, int outer, int offset) {
        ptx::store_box(&c_map, inner, outer, work.batch, slot(cursor.stage) + offset);
      });
      ptx::commit_stores();
      if (reads_c && chunk + slots < chunks) {
        ptx::wait_for_stores<0>();
        fetch<Swapped>(chunk + slots, cursor.stage, work);
      }
    }
    cursor.advance();
  }

  template <bool Swapped>
  __device__ __forceinline__ void fetch(int chunk, int index, const Work& work) const {
    ptx::Barrier* fetched = &shared.fetched[consumer][index];
    ptx::arrive_expecting(fetched, 64 * width_of(chunk) * sizeof(Out));
    for_each_box<Swapped>(chunk, work, [&](int inner, int outer, int offset) {
      ptx::load_box(slot(index) + offset, &c_map, inner, outer, work.batch, fetched);
    });
  }

  __device__ static int width_of(int chunk) {
    return smaller(slot_width, P::tile_y - chunk % strip_chunks * slot_width);
  }

  // `visit` gets a box's coordinates in C and its place in a slot.
  template <bool Swapped, class Visit>
  __device__ __forceinline__ void for_each_box(int chunk, const Work& work, Visit visit) const {
    const int x = work.x + P::first_row(consumer, chunk / strip_chunks);
    const int y = work.y + chunk % strip_chunks * slot_width;
    if constexpr (Swapped) return visit(y, x, 0);
    constexpr int lines = has_whole_chunks ? slot_width : piece_width;
#pragma unroll
    for (int row = 0; row < 64; row += slot_width) {
#pragma unroll
      for (int line = 0; line < slot_width; line += lines) {
        if (line < width_of(chunk)) visit(x + row, y + line, (row + line) * row_bytes);
      }
    }
  }
};

}  // namespace gemm::wgmma
