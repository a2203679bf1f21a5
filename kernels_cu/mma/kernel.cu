// The mma family (sm_80 and later): asynchronous copies keep several steps of X and Y on their way
// into shared memory, while each warp multiplies its part of the tile on tensor cores.
#include "common/patch.cuh"
#include "mma/panel.cuh"
#include "mma/product.cuh"

namespace gemm::mma {

// A block computes X by Y sums, `Depth` of k a step; a warp computes WarpX by WarpY of them.
template <int X, int Y, int Depth, int WarpX, int WarpY, int Stages, int Blocks>
struct Tiling {
  static constexpr int x = X, y = Y, depth = Depth, warp_x = WarpX, warp_y = WarpY;
  static constexpr int stages = Stages, blocks = Blocks, threads = X / WarpX * (Y / WarpY) * 32;
  static_assert(WarpX % 16 == 0 && WarpY % 16 == 0, "a warp takes whole fragments");
  static_assert(Stages >= 2, "one stage is read while another is filled");
};

// Copies are of 16 bytes if the operand's alignment and length allow, and otherwise of one word. To
// choose at run time saves instances, but the branch keeps the copies from hiding between the mmas.
enum class Copies { wide, narrow, either };

// Starts the copies of an operand's next step. After the last one, they read nothing.
template <class Tile, Copies Width, int Rows, bool KMajor, class Input>
__device__ __forceinline__ void fill(char* destination, Window<Input>& window) {
  using Own = Panel<Input, Rows, Tile::depth, KMajor, false>;
  window.k_major = KMajor;  // now as a constant
  if (Width == Copies::either ? Own::suits_wide_copies(window) : Width == Copies::wide) {
    Own::template copy<Tile::threads, 16, 64>(destination, window);
  } else {
    // A loop keeps the compiler from turning the choice into a long run of predicates.
    constexpr int unroll = Width == Copies::either ? 8 : 64;
    Own::template copy<Tile::threads, larger(4, sizeof(Input)), unroll>(destination, window);
  }
  window.advance(Tile::depth);
}

// A stage is X's panel and then Y's.
template <class Input, class Tile>
__device__ __forceinline__ char* panel_of(int stage, bool is_y) {
  constexpr int row_bytes = Tile::depth * sizeof(Input);
  return ptx::dynamic_shared() + (stage * (Tile::x + Tile::y) + is_y * Tile::x) * row_bytes;
}

// Takes over once every stage is being filled, and leaves the sums in the patch.
template <class Tile, Copies Width, bool XKMajor, bool YKMajor, class Input>
__device__ __forceinline__ void multiply_tile(const Parameters<Sum<Input>>& parameters, Work& work,
                                              Windows<Input, Tile::depth> windows,
                                              Patch<Sum<Input>, Tile::x, Tile::y> patch) {
  using PanelX = Panel<Input, Tile::x, Tile::depth, XKMajor, true>;
  using PanelY = Panel<Input, Tile::y, Tile::depth, YKMajor, false>;
  constexpr int count_x = Tile::warp_x / 16, count_y = Tile::warp_y / 16;
  constexpr int substeps = Tile::depth / fragment_depth<Input>;
  static_assert(substeps % 2 == 0, "the two sets of fragments take turns within a step");

  const int warp = threadIdx.x / 32;
  const int warp_x = warp % (Tile::x / Tile::warp_x) * Tile::warp_x;
  const int warp_y = warp / (Tile::x / Tile::warp_x) * Tile::warp_y;

  // Two sets of fragments: one is loaded while the other is multiplied.
  Fragment<Input> x[2][count_x], y[2][count_y];
  auto load = [&](int stage, int substep) {
    char* panels = panel_of<Input, Tile>(stage, false);
    const int set = substep % 2, k = substep * fragment_depth<Input>;
#pragma unroll
    for (int j = 0; j < count_y; ++j) {
      PanelY::load(y[set][j], panels + PanelX::bytes, warp_y, 16 * j, k);
    }
#pragma unroll
    for (int i = 0; i < count_x; ++i) PanelX::load(x[set][i], panels, warp_x, 16 * i, k);
  };

  ptx::wait_for_copies<Tile::stages - 1>();
  __syncthreads();
  load(0, 0);

  Sum<Input> sums[count_x][2 * count_y][4] = {};
  int left = work.last_step - work.first_step;
#pragma unroll 1
  for (int stage = 0; left > 0; --left) {
#pragma unroll
    for (int substep = 0; substep < substeps; ++substep) {
      if (substep + 1 < substeps) {
        load(stage, substep + 1);
      } else {
        // The step's last fragments are in registers. So one barrier says both that this stage is
        // free and that the next has arrived, and there are mmas left to cover the loads after it.
        ptx::wait_for_copies<Tile::stages - 2>();
        __syncthreads();
        const int next = stage + 1 == Tile::stages ? 0 : stage + 1;
        load(next, 0);
        fill<Tile, Width, Tile::x, XKMajor>(panel_of<Input, Tile>(stage, false), windows.x);
        fill<Tile, Width, Tile::y, YKMajor>(panel_of<Input, Tile>(stage, true), windows.y);
        ptx::commit_copies();
        stage = next;
      }
      Factor<Input> factor_x, factors_y[count_y];
#pragma unroll
      for (int j = 0; j < count_y; ++j) factors_y[j].prepare(y[substep % 2][j]);
#pragma unroll
      for (int i = 0; i < count_x; ++i) {
        factor_x.prepare(x[substep % 2][i]);
#pragma unroll
        for (int j = 0; j < 2 * count_y; ++j) {
          multiply(sums[i][j], factor_x, factors_y[j / 2], j % 2);
        }
      }
    }
  }
  ptx::wait_for_copies<0>();  // zeros may still be on their way to where the sums go
  // `left` is 0, but the compiler cannot tell, and so keeps no register for `work` during the loop.
  if constexpr (sizeof(sums) == 512) work = parameters.schedule[blockIdx.x + left];

  // Where this lane's sum number n, counting through `sums`, lies in the tile.
  constexpr int count = count_x * count_y * 8;
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  auto x_of = [&](int n) { return warp_x + n / (8 * count_y) * 16 + PanelX::row_of(g, n / 2 % 2); };
  auto y_of = [&](int n) {
    return warp_y + n / 8 % count_y * 16 + PanelY::row_of(2 * t + n % 2, n / 4 % 2);
  };
  __syncthreads();
  patch.fill(parameters.swapped, [&](auto at) {
    [[maybe_unused]] float doubt = 0;  // NaN if a sum of tf32x3 is not finite
#pragma unroll
    for (int n = 0; n < count; ++n) {
      Sum<Input> sum = sums[n / (8 * count_y)][n / 4 % (2 * count_y)][n % 4];
      if constexpr (same<Input, float>) {
        doubt = fmaf(sum, 0, doubt);
        sum *= 1 / (parts_scale * parts_scale);
      }
      at(x_of(n), y_of(n)) = sum;
    }
    if constexpr (same<Input, float>) {
      if (doubt == 0) return;
      const Windows<float, Tile::depth> whole(parameters, work, XKMajor, YKMajor);
#pragma unroll 1
      for (int n = 0; n < count; ++n) {
        repair(at(x_of(n), y_of(n)), whole, x_of(n), y_of(n), parameters.fallen_back);
      }
    }
  });
}

template <class Input, class Out, class Tile, Major MajorX, Major MajorY, Copies Width>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks)
    kernel(const __grid_constant__ Parameters<Sum<Input>> parameters) {
  const bool x_k_major = is_k_major<MajorX>(parameters.x),
             y_k_major = is_k_major<MajorY>(parameters.y);
  constexpr bool knows_x = MajorX != Major::either, knows_y = MajorY != Major::either;
  Work work = parameters.schedule[blockIdx.x];
  Windows<Input, Tile::depth> windows(parameters, work, x_k_major, y_k_major);
  if (!parameters.begin()) return;

  // A step is one group of copies, even an empty one, so that waits can count.
#pragma unroll 1
  for (int stage = 0; stage < Tile::stages; ++stage) {
    if (stage < work.last_step - work.first_step) {
      specialise<knows_x, MajorX == Major::k>(x_k_major, [&](auto x) {
        fill<Tile, Width, Tile::x, decltype(x)::value>(panel_of<Input, Tile>(stage, false),
                                                       windows.x);
      });
      specialise<knows_y, MajorY == Major::k>(y_k_major, [&](auto y) {
        fill<Tile, Width, Tile::y, decltype(y)::value>(panel_of<Input, Tile>(stage, true),
                                                       windows.y);
      });
    }
    ptx::commit_copies();
  }

  const Patch<Sum<Input>, Tile::x, Tile::y> patch{
      reinterpret_cast<Sum<Input>*>(ptx::dynamic_shared())};
  specialise<knows_x, MajorX == Major::k>(x_k_major, [&](auto x) {
    // For a square tile, a k-major X with another Y is the same work as with the two swapped.
    constexpr bool XKMajor = decltype(x)::value;
    specialise<knows_y || (XKMajor && Tile::x == Tile::y), MajorY != Major::rows>(
        y_k_major, [&](auto y) {
          multiply_tile<Tile, Width, XKMajor, decltype(y)::value>(parameters, work, windows, patch);
        });
  });
  patch.template store_for_block<Out, Tile::threads>(parameters, work, 0);
}

}  // namespace gemm::mma
