// How a wide tile's sums get to the workspace, or to a C that the copy engine cannot store.
#pragma once

#include "ptx/branch.cuh"
#include "ptx/load.cuh"
#include "wgmma/lines.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct WideWriter {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = typename P::Sums;

  typename P::Shared& shared;
  const Parameters<Scalar>& parameters;
  int consumer;
  int thread;  // in the warpgroup

  // Before the main loop, which then hides the wait for memory.
  __device__ __forceinline__ void prepare(const Work& work) const {
    if (parameters.epilogue.beta == 0 || work.partial >= 0) return;
    constexpr int line = 128 / sizeof(Out), height = P::strips * 64;
    const Output& c = parameters.c;
    const bool swapped = parameters.swapped;
    const int x = work.x + P::first_row(consumer, 0);
    const int first_row = swapped ? work.y : x, first_column = swapped ? x : work.y;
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

  __device__ __forceinline__ void write(Sums (&sums)[P::strips], const Work& work) {
    if constexpr (!P::has_doubles) {
      const bool is_final = work.partial < 0 && parameters.schedule.cluster_slices == 1;
      if (parameters.swapped && is_final && parameters.epilogue.only_scales()) {
        return write_lines(sums, work);
      }
    }
    write_patches(sums, work);
  }

 private:
  static constexpr bool has_room = P::staging_bytes >= Patch<Scalar, 64, 64>::bytes;
  static constexpr int patch_width = has_room && !P::is_crowded && P::tile_y % 64 == 0 ? 64 : 32;
  static constexpr bool has_registers =
      P::consumers == 1 || (P::strips * P::tile_y <= 64 && !P::has_halves);
  using OwnPatch = Patch<Scalar, 64, patch_width, P::is_crowded, has_registers ? 4 : 2>;
  static_assert(OwnPatch::bytes <= P::staging_bytes, "too little staging");

  __device__ __forceinline__ char* staging() const { return shared.staging[consumer]; }

  // The longest piece of a tile's column that a warp has staging for.
  template <int Length = P::tile_y>
  __device__ static constexpr int line_length() {
    if constexpr (Lines<Out, Length>::bytes <= P::staging_bytes / 4) {
      return Length;
    } else {
      return line_length<Length / 2>();
    }
  }

  // Where Y's rows run along C's columns.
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
      const Lines<Out, length> lines{staging() + thread / 32 * (P::staging_bytes / 4),
                                     c.at<Out>(work.batch, y, x), spacing * c.leading, thread % 32};
      ptx::with_constant<P::strips * 2 * pieces>(index, [&](int constant) {
        const Scalar* values = sums[constant / (2 * pieces)] + constant % pieces * length / 2;
        lines.put([&](int i) {
          return narrow<Out>(parameters.epilogue.alpha *
                             values[i / 2 * 4 + constant / pieces % 2 * 2 + i % 2]);
        });
      });
      lines.store(divide_up(c.n - x, spacing), c.m - y);
    }
  }

  // The general way: any epilogue, and both kinds of split-K. Patches go through staging one by
  // one. In a cluster of slices no further tile follows, so they all go to the ring at once.
  __device__ __forceinline__ void write_patches(Sums (&sums)[P::strips], const Work& work) {
    constexpr int per_strip = P::tile_y / patch_width, patches = P::strips * per_strip;
    constexpr int count = patch_width / 2;
    static_assert(P::consumers_per_stage * patches * OwnPatch::bytes <= sizeof(shared.stages));
    const bool in_cluster = !P::alternates && parameters.schedule.cluster_slices > 1;
    const int at_once = in_cluster ? patches : 1;
    auto patch_of = [&](int index) {
      char* ring = reinterpret_cast<char*>(shared.stages);
      char* memory = in_cluster ? ring + (consumer * patches + index) * OwnPatch::bytes : staging();
      return OwnPatch{reinterpret_cast<Scalar*>(memory)};
    };
    if (thread == 0) ptx::wait_for_stores<0>();  // of an earlier tile's boxes
#pragma unroll 1
    for (int first = 0; first < patches; first += at_once) {
      in_cluster ? P::synchronize_tile() : P::synchronize(consumer);
#pragma unroll 1
      for (int index = first; index < first + at_once; ++index) {
        Scalar values[count];
        ptx::with_constant<patches>(index, [&](int constant) {
          memcpy(values, sums[constant / per_strip] + constant % per_strip * count, sizeof(values));
        });
        patch_of(index).fill(parameters.swapped, [&](auto at) {
#pragma unroll
          for (int i = 0; i < count; ++i) {
            at(P::row_of(thread, i / 2 % 2), P::column_of(thread, i)) = values[i];
          }
        });
      }
      in_cluster ? ptx::cluster_barrier() : P::synchronize(consumer);
#pragma unroll 1
      for (int index = first; index < first + at_once; ++index) {
        patch_of(index).template store<Out, 128>(parameters, work,
                                                 P::first_row(consumer, index / per_strip),
                                                 index % per_strip * patch_width, thread);
      }
    }
  }
};

}  // namespace gemm::wgmma
