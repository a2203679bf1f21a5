// dgemm's main loop.
#pragma once

#include "wgmma/consumer.cuh"

namespace gemm::wgmma {

// There is no wgmma for doubles, so each warp runs mma on its 16 rows of each strip. A step is
// cut into pieces, half its k by up to 32 rows of Y: one is loaded while another is multiplied.
template <bool XKMajor, bool YKMajor, class P>
__device__ __forceinline__ void multiply_doubles(Consumer<P>& consumer,
                                                 typename P::Sums (&sums)[P::strips], int steps) {
  constexpr int width = smaller(P::tile_y, 32), groups = P::tile_y / width, pieces = 2 * groups;
  const int lane = consumer.thread % 32,
            warp_bytes = (P::first_row(consumer.index, 0) + consumer.thread / 32 * 16) * row_bytes;
  const Doubles<XKMajor> places_x(lane);
  const Doubles<YKMajor> places_y(lane);
  double x[2][P::strips][4];
  Vector<double, 2> y[2][width / 8];
  auto load = [&](int piece) {
    const auto& stage = consumer.shared.stages[consumer.cursor.stage];
    const int half = piece / groups, group = piece % groups;
#pragma unroll
    for (int i = 0; i < (group == 0) * 4 * P::strips; ++i) {
      // One at a time: a wide load would put neighbours in the wrong registers.
      const volatile double* place =
          places_x.at(stage.x[0] + warp_bytes, i / 4 * 64 + i % 2 * 8, half, i / 2 % 2);
      x[half][i / 4][i % 4] = *place;
    }
#pragma unroll
    for (int j = 0; j < width / 8; ++j) {
      auto at = [&](int i) { return places_y.at(stage.y[0], group * width + 8 * j, half, i); };
      using Pair = Vector<double, 2>;
      y[piece % 2][j] = YKMajor ? *reinterpret_cast<const Pair*>(at(0)) : Pair{*at(0), *at(1)};
    }
  };
  auto multiply_piece = [&](int piece) {
#pragma unroll
    for (int i = 0; i < P::strips * width / 8; ++i) {
      const int strip = i / (width / 8), j = i % (width / 8);
      double* first = sums[strip] + piece % groups * width / 2 + 4 * j;
      double four[] = {first[0], first[1], first[2], first[3]};
      ptx::mma<double>(four, x[piece / groups][strip], y[piece % 2][j].values);
#pragma unroll
      for (int n = 0; n < 4; ++n) first[n] = four[n];
    }
  };

  if constexpr (P::alternates) consumer.take_turn();
  consumer.wait_for_stage();
  load(0);
#pragma unroll 1
  for (int left = steps; left > 0; --left) {
#pragma unroll
    for (int piece = 0; piece + 1 < pieces; ++piece) {
      load(piece + 1);
      multiply_piece(piece);
    }
    __syncwarp();
    consumer.release(consumer.cursor.stage);
    consumer.cursor.advance();
    if (left > 1) consumer.wait_for_stage();
    load(0);  // after the last step, of no use
    multiply_piece(pieces - 1);
  }
  if constexpr (P::alternates) consumer.pass_turn();
}

}  // namespace gemm::wgmma
