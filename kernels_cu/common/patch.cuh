// How sums leave a block: through a patch of shared memory, which turns any register layout into
// runs along C's columns, and which the blocks of a cluster can read from one another.
#pragma once

#include "common/parameters.cuh"
#include "ptx/cluster.cuh"

namespace gemm {

// Applies the epilogue to `Groups` runs of `Length` sums and writes them to C. Run g starts at
// (row, column + g * column_step) and is aligned; runs from column `column_limit` on are dropped.
template <class Out, int Groups, int Length, class Scalar>
__device__ __forceinline__ void write_runs(const Parameters<Scalar>& parameters,
                                           Scalar (&sums)[Groups * Length], int batch, int row,
                                           int column, int column_step, int column_limit) {
  using Run = Vector<Out, Length>;
  const Output& c = parameters.c;
  Out* first = c.at<Out>(batch, row, column);
  auto run = [&](int g) { return reinterpret_cast<Run*>(first + g * (column_step * c.leading)); };
  auto inside = [&](int g) { return column + g * column_step < column_limit; };

  Run old[Groups] = {};
  if (parameters.epilogue.beta != 0) {
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      if (inside(g)) old[g] = *run(g);
    }
  }
  const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
  parameters.epilogue(
      sums, [&](int i) { return widen(old[i / Length][i % Length]); },
      [&](int i) { return widen(bias[row + i % Length]); });
#pragma unroll
  for (int g = 0; g < Groups; ++g) {
    Run result;
#pragma unroll
    for (int i = 0; i < Length; ++i) result[i] = narrow<Out>(sums[g * Length + i]);
    if (inside(g)) *run(g) = result;
  }
}

// X by Y sums in shared memory, laid out as they lie in C. Use: write every sum to `at(x, y)`,
// synchronise, `store`, and synchronise again before the memory is reused. Where the schedule has
// cluster slices, both times it is the cluster that synchronises, the second time even at the end.
// `Frugal` is for a kernel that has few registers left. `Ranks` blocks are read at a time.
template <class Scalar, int X, int Y, bool Frugal = false, int Ranks = 2>
struct Patch {
  static_assert((X & (X - 1)) == 0 && (Y & (Y - 1)) == 0, "a patch's sides are powers of two");
  static constexpr int vector = 16 / sizeof(Scalar);
  // One vector of padding spreads the columns over the banks.
  static constexpr int bytes = (X * Y + vector * larger(X, Y)) * sizeof(Scalar);

  Scalar* sums;  // aligned to 16 bytes

  template <bool Swapped>
  __device__ __forceinline__ Scalar& at(int x, int y) const {
    return Swapped ? sums[x * (Y + vector) + y] : sums[y * (X + vector) + x];
  }

  // The patch starts at (x, y) within the work's tile; `thread` counts from 0 to Threads.
  template <class Out, int Threads>
  __device__ __forceinline__ void store(const Parameters<Scalar>& parameters, const Work& work,
                                        int x, int y, int thread) const {
    static_assert(Threads % larger(X, Y) == 0, "the threads must cover whole columns");
    const bool swapped = parameters.swapped;
    const Output& c = parameters.c;
    const int row = swapped ? work.y + y : work.x + x, column = swapped ? work.x + x : work.y + y;
    const int height = swapped ? Y : X;
    if (work.partial >= 0) {
      store_partial<Threads>(parameters, work, swapped ? y : x, swapped ? x : y, c.n - column,
                             thread);
    } else if (c.leading % vector == 0 && (c.m % vector == 0 || row + height <= c.m)) {
      store_runs<Out, Threads, vector>(parameters, work.batch, row, column, thread);
    } else {
      store_runs<Out, Threads, 1>(parameters, work.batch, row, column, thread);
    }
  }

 private:
  // A thread's share: `Length` rows from `row`, in every `column_step`th column from `column`.
  template <int Threads, int Length>
  struct Share {
    int row, column, column_step, step_bits, pitch, width;

    __device__ __forceinline__ Share(bool swapped, int thread)
        : row(thread * Length & ((swapped ? Y : X) - 1)),
          column(swapped ? uint32(thread) * Length / Y : uint32(thread) * Length / X),
          column_step(swapped ? Threads * Length / Y : Threads * Length / X),
          step_bits(31 - __clz(column_step)),
          pitch((swapped ? Y : X) + vector),
          width(swapped ? X : Y) {}
  };

  template <class Out, int Threads, int Length>
  __device__ __forceinline__ void store_runs(const Parameters<Scalar>& parameters, int batch,
                                             int first_row, int first_column, int thread) const {
    using Run = Vector<Scalar, Length>;
    // Several runs at a time keep loads in flight; fp64's long epilogue gets fewer.
    constexpr int most = sizeof(Scalar) == 8 || Frugal ? 4 / Length : Length == 1 ? 8 : 4;
    constexpr int groups = smaller(most, divide_up(X * Y, Threads * Length));
    const int slices = parameters.schedule.cluster_slices;
    const Share<Threads, Length> share(parameters.swapped, thread);
    const int width = smaller(share.width, parameters.c.n - first_column);
    if (first_row + share.row >= parameters.c.m) return;

    // The usual case gets a loop of a few instructions: tensor cores may be idle meanwhile.
    if (slices == 1 && parameters.epilogue.only_scales()) {
      const Output& c = parameters.c;
      Out* out = c.at<Out>(batch, first_row + share.row, first_column + share.column);
      const Scalar* in = sums + share.column * share.pitch + share.row;
      const int64 out_step = share.column_step * c.leading;
#pragma unroll groups
      for (int left = (width - share.column + share.column_step - 1) >> share.step_bits; left > 0;
           --left) {
        const Run run = *reinterpret_cast<const Run*>(in);
        Vector<Out, Length> result;
#pragma unroll
        for (int i = 0; i < Length; ++i)
          result[i] = narrow<Out>(parameters.epilogue.alpha * run[i]);
        *reinterpret_cast<Vector<Out, Length>*>(out) = result;
        in += share.column_step * share.pitch;
        out += out_step;
      }
      return;
    }

    // The blocks of a cluster take columns in turn, and add them up in the order of their ranks.
    const int step = share.column_step * slices;
    int column = share.column + (slices > 1 ? ptx::cluster_rank() * share.column_step : 0);
#pragma unroll 1
    for (; column < width; column += groups * step) {
      Scalar values[groups * Length] = {};
      auto add = [&](const Scalar* source, bool exists) {
#pragma unroll
        for (int g = 0; g < groups; ++g) {
          const int place = (column + g * step) * share.pitch + share.row;
          Run run = {};
          if (exists && column + g * step < width) {
            run = *reinterpret_cast<const Run*>(source + place);
          }
#pragma unroll
          for (int i = 0; i < Length; ++i) values[g * Length + i] += run[i];
        }
      };
      if (slices == 1) {
        add(sums, true);
      } else {
#pragma unroll 1
        for (int first = 0; first < slices; first += Ranks) {
#pragma unroll
          for (int i = 0; i < Ranks; ++i) {
            add(ptx::in_block(sums, smaller(first + i, slices - 1)), first + i < slices);
          }
        }
      }
      write_runs<Out, groups, Length>(parameters, values, batch, first_row + share.row,
                                      first_column + column, step, first_column + width);
    }
  }

  template <int Threads>
  __device__ __forceinline__ void store_partial(const Parameters<Scalar>& parameters,
                                                const Work& work, int first_row, int first_column,
                                                int columns_left, int thread) const {
    using Run = Vector<Scalar, vector>;
    const Schedule& schedule = parameters.schedule;
    const Share<Threads, vector> share(parameters.swapped, thread);
    const int tile_height = parameters.swapped ? schedule.tile_y : schedule.tile_x;
    const int width = smaller(share.width, columns_left);
    Scalar* partial = parameters.partials +
                      int64(work.partial) * schedule.tile_x * schedule.tile_y +
                      first_column * tile_height + first_row + share.row;
#pragma unroll 4
    for (int column = share.column; column < width; column += share.column_step) {
      *reinterpret_cast<Run*>(partial + column * tile_height) =
          *reinterpret_cast<const Run*>(sums + column * share.pitch + share.row);
    }
  }
};

}  // namespace gemm
