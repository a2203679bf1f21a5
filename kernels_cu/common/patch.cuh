// How sums leave a block: through a patch of shared memory, which turns any register layout into
// runs along C's columns, and which the blocks of a cluster can read from one another.
#pragma once

#include "common/runs.cuh"
#include "ptx/cluster.cuh"
#include "ptx/shared.cuh"

namespace gemm {

// X by Y sums in shared memory, laid out as they lie in C. Use: `fill`, synchronise, `store`, and
// synchronise again before the memory is reused. Where the schedule has cluster slices, both times
// it is the cluster that synchronises, the second time even at the end.
// `Frugal` is for a kernel that has few registers left. `Ranks` blocks are read at a time.
template <class Scalar, int X, int Y, bool Frugal = false, int Ranks = 2>
struct Patch {
  static_assert((X & (X - 1)) == 0 && (Y & (Y - 1)) == 0, "a patch's sides are powers of two");
  static constexpr int vector = 16 / sizeof(Scalar);
  // One vector of padding spreads the columns over the banks.
  static constexpr int bytes = (X * Y + vector * larger(X, Y)) * sizeof(Scalar);

  Scalar* sums;  // aligned to 16 bytes

  // `scatter(at)` assigns this thread's sums to `at(x, y)`.
  template <class Scatter>
  __device__ __forceinline__ void fill(bool swapped, Scatter scatter) const {
    if (swapped) {
      scatter([&](int x, int y) -> Scalar& { return sums[x * (Y + vector) + y]; });
    } else {
      scatter([&](int x, int y) -> Scalar& { return sums[y * (X + vector) + x]; });
    }
  }

  // `store` with its barriers, for a patch that a whole block has filled.
  template <class Out, int Threads>
  __device__ __forceinline__ void store_for_block(const Parameters<Scalar>& parameters,
                                                  const Work& work, int y) const {
    const bool in_cluster = parameters.schedule.cluster_slices > 1;
    in_cluster ? ptx::cluster_barrier() : __syncthreads();
    store<Out, Threads>(parameters, work, 0, y, threadIdx.x);
    if (in_cluster) ptx::cluster_barrier();
  }

  // The patch starts at (x, y) within the work's tile; `thread` counts from 0 to Threads.
  template <class Out, int Threads>
  __device__ __forceinline__ void store(const Parameters<Scalar>& parameters, const Work& work,
                                        int x, int y, int thread) const {
    static_assert(Threads >= larger(X, Y) && (Threads & (Threads - 1)) == 0,
                  "the threads must cover whole columns, and their passes the whole patch");
    const bool swapped = parameters.swapped;
    const Output& c = parameters.c;
    const int row = swapped ? work.y + y : work.x + x, column = swapped ? work.x + x : work.y + y;
    const int width = smaller(swapped ? X : Y, c.n - column);
    if (work.partial >= 0) {
      const Schedule& schedule = parameters.schedule;
      const int height = swapped ? schedule.tile_y : schedule.tile_x;
      Scalar* tile = parameters.partials + int64(work.partial) * schedule.tile_x * schedule.tile_y;
      copy<Threads, vector>(tile + (swapped ? x * height + y : y * height + x), height, height,
                            width, 1, swapped, thread);
    } else if (parameters.schedule.cluster_slices > 1 || !parameters.epilogue.only_scales()) {
      finish<Out, Threads>(parameters, work.batch, row, column, width, thread);
    } else {
      Out* first = c.at<Out>(work.batch, row, column);
      const bool is_whole = c.m % vector == 0 || row + (swapped ? Y : X) <= c.m;
      if (c.leading % vector == 0 && is_whole) {
        copy<Threads, vector>(first, c.leading, c.m - row, width, parameters.epilogue.alpha,
                              swapped, thread);
      } else {
        copy<Threads, 1>(first, c.leading, c.m - row, width, parameters.epilogue.alpha, swapped,
                         thread);
      }
    }
  }

 private:
  // A thread's share: `Length` rows from `row`, in every `column_step`th column from `column`.
  template <int Threads, int Length>
  struct Share {
    int row, column, column_step, pitch;

    __device__ __forceinline__ Share(bool swapped, int thread)
        : row(thread * Length & ((swapped ? Y : X) - 1)),
          column(swapped ? uint32(thread) * Length / Y : uint32(thread) * Length / X),
          column_step(swapped ? Threads * Length / Y : Threads * Length / X),
          pitch((swapped ? Y : X) + vector) {}
  };

  // Several runs at a time keep loads in flight.
  template <int Threads, int Length>
  __device__ static constexpr int groups_of() {
    const int most = sizeof(Scalar) == 8 || Frugal ? 4 / Length : Length == 1 ? 8 : 4;
    return smaller(most, divide_up(X * Y, Threads * Length));
  }

  // The usual cases get a loop of a few instructions: tensor cores may be idle meanwhile.
  template <int Threads, int Length, class Element>
  __device__ __forceinline__ void copy(Element* first, int64 leading, int height, int width,
                                       Scalar factor, bool swapped, int thread) const {
    constexpr int groups = groups_of<Threads, Length>();
    const Share<Threads, Length> share(swapped, thread);
    if (share.row >= height) return;
    const Scalar* in = sums + share.column * share.pitch + share.row;
    Element* out = first + share.column * leading + share.row;
#pragma unroll 1
    for (int left = width - share.column; left > 0; left -= groups * share.column_step) {
      Vector<Scalar, Length> runs[groups];
#pragma unroll
      for (auto& run : runs) {
        run = *reinterpret_cast<const Vector<Scalar, Length>*>(in);
        in += share.column_step * share.pitch;
      }
#pragma unroll
      for (int g = 0; g < groups; ++g, out += share.column_step * leading) {
        Vector<Element, Length> result;
#pragma unroll
        for (int i = 0; i < Length; ++i) result[i] = narrow<Element>(factor * runs[g][i]);
        if (g * share.column_step < left) *reinterpret_cast<Vector<Element, Length>*>(out) = result;
      }
    }
  }

  // The blocks of a cluster take columns in turn, and add them up in the order of their ranks.
  template <class Out, int Threads>
  __device__ __forceinline__ void finish(const Parameters<Scalar>& parameters, int batch,
                                         int first_row, int first_column, int width,
                                         int thread) const {
    using Run = Vector<Scalar, vector>;
    constexpr int groups = groups_of<Threads, vector>();
    const Share<Threads, vector> share(parameters.swapped, thread);
    if (first_row + share.row >= parameters.c.m) return;
    const int slices = parameters.schedule.cluster_slices, step = share.column_step * slices;
    int column = share.column + (slices > 1 ? ptx::cluster_rank() * share.column_step : 0);
#pragma unroll 1
    for (; column < width; column += groups * step) {
      Scalar values[groups * vector] = {};
      Scalar* own = sums + column * share.pitch + share.row;
#pragma unroll 1
      for (int first = 0; first < slices; first += Ranks) {
#pragma unroll
        for (int rank = first; rank < first + Ranks; ++rank) {
          const Scalar* source = slices > 1 ? ptx::in_block(own, smaller(rank, slices - 1)) : own;
#pragma unroll
          for (int g = 0; g < groups; ++g) {
            Run run = {};
            if (rank < slices && column + g * step < width) {
              run = *reinterpret_cast<const Run*>(source + g * step * share.pitch);
            }
#pragma unroll
            for (int i = 0; i < vector; ++i) values[g * vector + i] += run[i];
          }
        }
      }
      write_runs<Out, groups, vector>(parameters, values, batch, first_row + share.row,
                                      first_column + column, step, first_column + width);
    }
  }
};

}  // namespace gemm
