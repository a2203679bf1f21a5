// A consumer's side of wgmma/slots.cuh: it applies the epilogue, and fills the slots it is offered.
#pragma once

#include "ptx/branch.cuh"
#include "ptx/matrix.cuh"
#include "wgmma/slots.cuh"

namespace gemm::wgmma {

template <class P>
struct BoxWriter {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = typename P::Sums;
  using Ring = Slots<P>;

  Ring slots;
  const Parameters<Scalar>& parameters;
  int thread;  // in the warpgroup

  __device__ __forceinline__ void wait_for_slot() const {
    ptx::wait(slots.offered(), slots.cursor.parity);
  }

  __device__ __forceinline__ void write(Sums (&sums)[P::strips]) {
    specialise<!Ring::has_whole_chunks, false>(parameters.swapped, [&](auto swapped) {
      constexpr bool Swapped = decltype(swapped)::value;
      const Epilogue<Scalar>& epilogue = parameters.epilogue;
      if (!epilogue.changes_nothing()) {
        return specialise<!has_smooth_loop, false>(
            epilogue.is_smooth() && epilogue.beta == 0,
            [&](auto smooth) { finish_and_write<Swapped, decltype(smooth)::value>(sums); });
      }
#pragma unroll
      for (int piece = 0; piece < pieces; ++piece) {
        if (opens(piece)) wait_for_slot();
        put<Swapped>(sums_of(sums, piece), piece);
        if (closes(piece)) hand_over();
      }
    });
  }

 private:
  // A chunk's sums get their epilogue in pieces, where registers are short.
  static constexpr int piece_width = P::is_crowded || !Ring::has_whole_chunks ? 32 : Ring::width;
  static constexpr int count = piece_width / 2;
  static constexpr int strip_pieces = P::tile_y / piece_width, pieces = P::strips * strip_pieces;
  static constexpr bool moves_matrices = sizeof(Out) == 2 && !P::through_registers;
  // A smooth activation gets a loop with no branches round it where it costs the most: in the
  // largest tiles of the fastest types, whose tensor cores stand idle meanwhile.
  static constexpr bool has_smooth_loop =
      sizeof(typename P::Input) < 4 && same<Scalar, float> && P::tile_x * P::tile_y == 128 * 256;

  __device__ static int part_of(int piece) {
    return piece % strip_pieces % (Ring::width / piece_width);
  }
  __device__ static bool opens(int piece) { return part_of(piece) == 0; }
  __device__ static bool closes(int piece) { return opens(piece + 1); }
  __device__ static const Scalar* sums_of(const Sums (&sums)[P::strips], int piece) {
    return sums[piece / strip_pieces] + piece % strip_pieces * count;
  }

  __device__ __forceinline__ void hand_over() {
    __syncwarp();
    if (thread % 32 == 0) ptx::arrive(slots.filled());
    slots.cursor.advance();
  }

  // The loop stays rolled. Other kernels evict the code between launches, and fetching all of it
  // from memory would take longer than the loop's branches do.
  template <bool Swapped, bool IsSmooth>
  __device__ __forceinline__ void finish_and_write(Sums (&sums)[P::strips]) {
    const Epilogue<Scalar>& epilogue = parameters.epilogue;
    wait_for_slot();  // and so for the biases
#pragma unroll 1
    for (int piece = 0; piece < pieces; ++piece) {
      Scalar values[count];
      ptx::with_constant<pieces>(piece, [&](int constant) {
        epilogue.scale(values, sums_of(sums, constant),
                       [&](int i) { return bias<Swapped>(constant, i); });
      });
      if (!IsSmooth && epilogue.beta != 0) {
        wait_for_slot();
        add_old<Swapped>(values, piece);
      }
      if constexpr (IsSmooth) {
        epilogue.activate_smoothly(values);
      } else {
        epilogue.activate(values);
      }
      wait_for_slot();
      put<Swapped>(values, piece);
      if (closes(piece)) hand_over();
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ Scalar bias(int piece, int i) const {
    const int x = piece / strip_pieces * 64 + P::row_of(thread, 0) + P::row_of(0, i / 2 % 2);
    const int y = piece % strip_pieces * piece_width + P::column_of(thread, 0) + P::column_of(0, i);
    return slots.biases()[Swapped ? y : x];
  }

  template <bool Swapped>
  __device__ static uint32 offset_of(uint32 x, uint32 y) {
    const uint32 line = Swapped ? x : x / Ring::width * Ring::width + y;
    return swizzled(line, (Swapped ? y : x % Ring::width) * sizeof(Out));
  }

  // Where sum i of a piece goes, if the thread's first goes to (x, y). The two have no bit in
  // common, so they are swizzled apart, and most of the address is a constant.
  template <bool Swapped>
  __device__ __forceinline__ Out* place(int piece, int i, int x, int y) const {
    const uint32 first = offset_of<Swapped>(x, y + part_of(piece) * piece_width);
    const uint32 step = offset_of<Swapped>(P::row_of(0, i / 2 % 2), P::column_of(0, i));
    return reinterpret_cast<Out*>(slots.memory() + (first ^ step % row_bytes) +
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
};

}  // namespace gemm::wgmma
