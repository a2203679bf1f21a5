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

  __device__ __forceinline__ void load(const Work& work) {
    const bool x_k_major = parameters.x.k_major, y_k_major = parameters.y.k_major;
    const int y_bytes = y_k_major ? P::tile_y * row_bytes : P::y_bytes;
    constexpr int scale_bytes =
        sizeof(float) * ((P::feed == Feed::split) * P::tile_x + P::has_halves * P::tile_y);
#pragma unroll 1
    for (int step = work.first_step; step < work.last_step; ++step, cursor.advance()) {
      auto& stage = shared.stages[cursor.stage];
      ptx::Barrier* full = &shared.full[cursor.stage];
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
      ptx::arrive_expecting(full, P::planes * (P::x_bytes + y_bytes) + scale_bytes);
#pragma unroll
      for (int plane = 0; plane < P::planes; ++plane) {
        const int k = (step * P::planes + plane) * P::depth;
        if constexpr (P::feed == Feed::splitting) {
          constexpr int depth = row_bytes / sizeof(float);
          load_tile<P::tile_x, depth>(stage.x[plane], x_map, x_k_major, work.x,
                                      start_of_run(step, parameters.k) + plane * depth, work.batch,
                                      false);
        } else {
          load_tile<P::tile_x>(stage.x[plane], x_map, x_k_major, work.x, k, work.batch, false);
        }
        load_tile<P::tile_y>(stage.y[plane], y_map, y_k_major, work.y, k, work.batch,
                             parameters.schedule.paired);
      }
      if constexpr (P::has_halves) {
        auto& scales = shared.scales[cursor.stage];
        const int64 line = int64(work.batch) * parameters.schedule.steps + step;
        if constexpr (P::feed == Feed::split) {
          ptx::load_bytes(scales.x, split.x.scale(line, work.x), sizeof(scales.x), full);
        }
        ptx::load_bytes(scales.y, split.y.scale(line, work.y), sizeof(scales.y), full);
      }
    }
  }

  // The other block of a pair arrives at this block's barriers, which must outlast that.
  __device__ __forceinline__ void outlast_partner() {
    for (int stage = 0; stage < P::stages; ++stage, cursor.advance()) {
      ptx::wait(&shared.empty[cursor.stage], cursor.parity ^ 1);
    }
  }

 private:
  // Of a tile that a pair of blocks shares, each fetches every other box, for both.
  template <int Rows, int Depth = P::depth>
  __device__ __forceinline__ void load_tile(char* tile, const ptx::TensorMap& map, bool k_major,
                                            int first_row, int k, int batch, bool shared_by_pair) {
    ptx::Barrier* full = &shared.full[cursor.stage];
    const int box_rows = k_major ? Rows >> shared_by_pair : Depth;
    int row = shared_by_pair ? ptx::cluster_rank() * box_rows : 0;
#pragma unroll 1
    for (; row < Rows; row += box_rows << shared_by_pair) {
      const int inner = k_major ? k : first_row + row, outer = k_major ? first_row + row : k;
      if (shared_by_pair) {
        ptx::multicast_box(tile + row * row_bytes, &map, inner, outer, batch, full, 0b11);
      } else {
        ptx::load_box(tile + row * row_bytes, &map, inner, outer, batch, full);
      }
    }
  }
};

}  // namespace gemm::wgmma
