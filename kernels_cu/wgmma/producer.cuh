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
    P::with_majors(parameters,
                   [&](auto x, auto y) { load<decltype(x)::value, decltype(y)::value>(work); });
  }

  // The group's other blocks arrive at this block's barriers, which must outlast that.
  __device__ __forceinline__ void outlast_group() {
    for (int stage = 0; stage < P::stages; ++stage, cursor.advance()) {
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
    }
  }

 private:
  template <bool XKMajor, bool YKMajor>
  __device__ __forceinline__ void load(const Work& work) {
    static_assert(YKMajor || P::tile_y < P::depth || P::tile_y % P::depth == 0, "not whole boxes");
    constexpr int tile_bytes = P::planes * (P::tile_x + P::tile_y) * row_bytes;
    constexpr int scale_bytes =
        sizeof(float) * ((P::feed == Feed::split) * P::tile_x + P::has_halves * P::tile_y);
    const Group& group = parameters.schedule.group;
    const Share x_share = group.share_of_x(blockIdx.x), y_share = group.share_of_y(blockIdx.x);
    constexpr bool has_floats = P::feed == Feed::splitting;
    constexpr int x_depth = has_floats ? row_bytes / sizeof(float) : P::depth;
    int step = work.first_step;
#pragma unroll 1
    do {
      auto& stage = shared.stages[cursor.stage];
      ptx::Barrier* full = &shared.full[cursor.stage];
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
      ptx::arrive_expecting(full, tile_bytes + scale_bytes);
#pragma unroll
      for (int plane = 0; plane < P::planes; ++plane) {
        const int k = (step * P::planes + plane) * P::depth;
        const int x_k = has_floats ? start_of_run(step, parameters.k) + plane * x_depth : k;
        load_tile<P::tile_x, x_depth, XKMajor>(stage.x[plane], x_map, work.x, x_k, work.batch,
                                               x_share);
        load_tile<P::tile_y, P::depth, YKMajor>(stage.y[plane], y_map, work.y, k, work.batch,
                                                y_share);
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

  // Of a tile that several blocks need, each fetches some lines of every box, for all.
  template <int Rows, int Depth, bool KMajor>
  __device__ __forceinline__ void load_tile(char* tile, const ptx::TensorMap& map, int first_row,
                                            int k, int batch, const Share& share) {
    ptx::Barrier* full = &shared.full[cursor.stage];
    constexpr int box_lines = KMajor ? Rows : Depth;
    const int line = share.part * (box_lines >> share.bits);
    constexpr int unroll = Rows > 4 * box_lines ? 1 : 4;  // more would take too many registers
#pragma unroll unroll
    for (int row = 0; row < Rows; row += box_lines) {
      char* box = tile + (row + line) * row_bytes;
      const int inner = KMajor ? k : first_row + row, outer = (KMajor ? first_row : k) + line;
      if (share.bits) {
        ptx::multicast_box(box, &map, inner, outer, batch, full, share.ranks);
      } else {
        ptx::load_box(box, &map, inner, outer, batch, full);
      }
    }
  }
};

}  // namespace gemm::wgmma
