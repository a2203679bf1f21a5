// The epilogue, on a wide tile's sums as they lie in registers.
#pragma once

#include "ptx/load.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct Finisher {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;

  // Sums go in pieces, so that there are registers for all that a piece has to load.
  static constexpr int count = P::tile_y % 128 != 0 || P::promotes ? 32 : 64;

  const Parameters<Scalar>& parameters;
  int consumer;
  int thread;                             // in the warpgroup
  Bits<Out> biases[P::tile_y / 32] = {};  // each warp's lanes hold, between them, all that it needs

  // Before the main loop, which then hides the wait for memory.
  __device__ __forceinline__ void prepare(const Work& work) {
    const Epilogue<Scalar>& epilogue = parameters.epilogue;
    const Output& c = parameters.c;
    const bool swapped = parameters.swapped;
    const int x = work.x + P::first_row(consumer, 0), first_row = swapped ? work.y : x;
#pragma unroll
    for (auto& bias : biases) bias = 0;
    if (!P::has_doubles && epilogue.bias) {
#pragma unroll
      for (int i = 0; i < P::tile_y / 32; ++i) {
        const int row = first_row + (swapped ? 32 * i : 64 * i + thread / 32 * 16) + thread % 32;
        biases[i] = ptx::load_if(row < c.m, static_cast<const Out*>(epilogue.bias) + row);
      }
    }
    if (epilogue.beta == 0 || work.partial >= 0) return;
    constexpr int line = 128 / sizeof(Out), height = P::strips * 64;
    const int first_column = swapped ? x : work.y;
    const int last_row = smaller(first_row + (swapped ? P::tile_y : height), c.m);
    const int last_column = smaller(first_column + (swapped ? height : P::tile_y), c.n);
#pragma unroll 1
    for (int row = first_row + thread % 4 * line; row < last_row; row += 4 * line) {
#pragma unroll 1
      for (int column = first_column + thread / 4; column < last_column; column += 32) {
        ptx::prefetch_line(c.at<Out>(work.batch, row, column));
      }
    }
  }

  // To a strip's `count` sums from `start`. Unless beta is 0, C must be aligned.
  template <bool Swapped>
  __device__ __forceinline__ void apply(Scalar* sums, int strip, int start,
                                        const Work& work) const {
    if (parameters.epilogue.only_scales() && parameters.epilogue.alpha == 1) return;
    const Output& c = parameters.c;
    const int x = work.x + P::first_row(consumer, strip) + P::row_of(thread, 0);
    const int y = work.y + P::column_of(thread, start);
    const int row = Swapped ? y : x, column = Swapped ? x : y;
    // How far sum i is from the first, in C. Four sums are two rows by two columns.
    auto down = [](int i) { return Swapped ? P::column_of(0, i) : P::row_of(0, i / 2 % 2); };
    auto across = [](int i) { return Swapped ? P::row_of(0, i / 2 % 2) : P::column_of(0, i); };

    using Pair = Vector<Out, 2>;
    Pair pairs[2];
    auto old = [&](int i) {
      Pair& pair = pairs[across(i) != across(i & ~3)];
      if (down(i) % 2 == 0) {
        const bool exists = down(i) < c.m - row && across(i) < c.n - column;
        const Out* place = c.at<Out>(work.batch, row, column + across(i)) + down(i);
        pair = from_bits<Pair>(ptx::load_if(exists, reinterpret_cast<const Pair*>(place)));
      }
      return widen(pair[down(i) % 2]);
    };
    Scalar latest[2];
    auto bias_of = [&](int i) {
      if (across(i) == 0) {
        const int place = Swapped ? down(start + i) : 32 * strip + down(i);
        const int lane = Swapped ? P::column_of(thread, 0) : P::row_of(thread % 32, 0);
        latest[down(i) % 2] =
            __shfl_sync(~0u, widen(from_bits<Out>(biases[place / 32])), lane + place % 32);
      }
      return latest[down(i) % 2];
    };
    parameters.epilogue(*reinterpret_cast<Scalar(*)[count]>(sums + start), old, bias_of);
  }
};

}  // namespace gemm::wgmma
