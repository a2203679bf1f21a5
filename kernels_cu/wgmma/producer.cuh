// The producer: one thread that keeps the ring of stages full.
#pragma once

#include "common/guard.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct Producer {
  typename P::Shared& shared;
  const Parameters<typename P::Scalar>& parameters;
  const ptx::TensorMap& x_map;
  const ptx::TensorMap& y_map;
  const SplitOperands& split;
  Cursor<P::stages> cursor = {};

  // One thread runs an instruction every seven cycles or so, and a narrow tile's step lasts 300.
  // So each layout gets a loop of its own, with nothing in it to decide.
  __device__ __forceinline__ void load(const Work& work) {
    P::with_majors(parameters, [&](auto x, auto y) {
      specialise<(P::tile_y < 128), false>(parameters.schedule.paired, [&](auto paired) {
        load<decltype(x)::value, decltype(y)::value, decltype(paired)::value>(work);
      });
    });
  }

  // The other block of a pair arrives at this block's barriers, which must outlast that.
  __device__ __forceinline__ void outlast_partner() {
    for (int stage = 0; stage < P::stages; ++stage, cursor.advance()) {
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
    }
  }

 private:
  template <bool XKMajor, bool YKMajor, bool Paired>
  __device__ __forceinline__ void load(const Work& work) {
    constexpr int x_bytes = P::planes * P::x_bytes;
    constexpr int y_bytes = P::planes * (YKMajor ? P::tile_y * row_bytes : P::y_bytes);
    constexpr int scale_bytes =
        sizeof(float) * ((P::feed == Feed::split) * P::tile_x + P::has_halves * P::tile_y);
    const int rank = Paired ? ptx::cluster_rank() : 0;
    constexpr bool has_floats = P::feed == Feed::splitting;
    constexpr int x_depth = has_floats ? row_bytes / sizeof(float) : P::depth;
    int step = work.first_step;
#pragma unroll 1
    do {
      auto& stage = shared.stages[cursor.stage];
      ptx::Barrier* full = &shared.full[cursor.stage];
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
      ptx::arrive_expecting(full, x_bytes + y_bytes + scale_bytes);
#pragma unroll
      for (int plane = 0; plane < P::planes; ++plane) {
        const int k = (step * P::planes + plane) * P::depth;
        const int x_k = has_floats ? start_of_run(step, parameters.k) + plane * x_depth : k;
        load_tile<P::tile_x, x_depth, XKMajor, false>(stage.x[plane], x_map, work.x, x_k,
                                                      work.batch, 0);
        load_tile<P::tile_y, P::depth, YKMajor, Paired>(stage.y[plane], y_map, work.y, k,
                                                        work.batch, rank);
      }
      if constexpr (P::has_halves) {
        auto& scales = shared.scales[cursor.stage];
        const int64 line = int64(work.batch) * parameters.schedule.steps + step;
        if constexpr (P::feed == Feed::split) {
          ptx::load_bytes(scales.x, split.x.scale(line, work.x), sizeof(scales.x), full);
        }
        ptx::load_bytes(scales.y, split.y.scale(line, work.y), sizeof(scales.y), full);
      }
      cursor.advance();
    } while (++step < work.last_step);
  }

  // Of a tile that a pair of blocks shares, each fetches every other box, for both.
  template <int Rows, int Depth, bool KMajor, bool Paired>
  __device__ __forceinline__ void load_tile(char* tile, const ptx::TensorMap& map, int first_row,
                                            int k, int batch, int rank) {
    ptx::Barrier* full = &shared.full[cursor.stage];
    constexpr int box_rows = KMajor ? Rows >> Paired : Depth;
#pragma unroll
    for (int first = 0; first < Rows; first += box_rows << Paired) {
      const int row = first + rank * box_rows;
      if (Paired && first + box_rows >= Rows && rank) break;
      const int inner = KMajor ? k : first_row + row, outer = KMajor ? first_row + row : k;
      if constexpr (Paired) {
        ptx::multicast_box(tile + row * row_bytes, &map, inner, outer, batch, full, 0b11);
      } else {
        ptx::load_box(tile + row * row_bytes, &map, inner, outer, batch, full);
      }
    }
  }
};

}  // namespace gemm::wgmma
