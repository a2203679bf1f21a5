// The simt family: no tensor cores. Each thread keeps a small tile of sums in registers, and adds
// to it one outer product for each word of k. Everything is double-buffered: the next step comes
// from global memory, and the next word from shared memory, while the present one is multiplied.
#include "common/patch.cuh"
#include "simt/panel.cuh"
#include "simt/total.cuh"

namespace gemm::simt {

// A block computes X by Y sums, `Depth` of k a step; a thread computes ThreadX by ThreadY of them.
// `Unroll` pairs of words make one turn of the innermost loop.
template <int X, int Y, int Depth, int ThreadX, int ThreadY, int Unroll, int Blocks>
struct Tiling {
  static constexpr int x = X, y = Y, depth = Depth, thread_x = ThreadX, thread_y = ThreadY;
  static constexpr int unroll = Unroll, blocks = Blocks, threads = X / ThreadX * (Y / ThreadY);
};

// A thread's `Count` rows of a panel. They come in runs of at most 16 bytes, spread evenly over the
// panel, so that neighbouring threads read neighbouring runs and no two reads share a bank.
template <class Panel, int Rows, int Count>
struct Share {
  static constexpr int run = smaller(Count, Panel::run), runs = Count / run, spacing = Rows / runs;
  uint32 place;  // among the threads along this side of the tile

  __device__ __forceinline__ int row(int i) const {
    return i / run * spacing + place * run + i % run;
  }

  template <class Word>
  __device__ __forceinline__ void load(Word (&words)[Count], const Word* first) const {
#pragma unroll
    for (int i = 0; i < Count; i += run) {
      const auto loaded = *reinterpret_cast<const Vector<Word, run>*>(first + i / run * spacing);
#pragma unroll
      for (int n = 0; n < run; ++n) words[i + n] = loaded[n];
    }
  }
};

template <class Input, class Out, class Tile, Major MajorX, Major MajorY>
__device__ __forceinline__ void compute(const Parameters<Sum<Input>>& parameters,
                                        const Work& work) {
  using PanelX = Panel<Input, Tile::x, Tile::depth, Tile::threads>;
  using PanelY = Panel<Input, Tile::y, Tile::depth, Tile::threads>;
  constexpr int words = PanelX::words, stage_size = PanelX::size + PanelY::size;
  static_assert(words % 2 == 0, "the two sets of words take turns within a step");

  // Every four lanes form a 2 x 2 square: shared memory then serves 16-byte reads twice as fast.
  constexpr int squares_x = Tile::x / Tile::thread_x / 2;
  const uint32 thread = threadIdx.x, square = thread / 4;
  const Share<PanelX, Tile::x, Tile::thread_x> share_x{square % squares_x * 2 + thread % 2};
  const Share<PanelY, Tile::y, Tile::thread_y> share_y{square / squares_x * 2 + thread / 2 % 2};

  const Windows<Input, Tile::depth> windows(parameters, work, is_k_major<MajorX>(parameters.x),
                                            is_k_major<MajorY>(parameters.y));
  PanelX panel_x{windows.x};
  PanelY panel_y{windows.y};
  Word<Input>* const shared = reinterpret_cast<Word<Input>*>(ptx::dynamic_shared());

  auto fetch = [&] {
    panel_x.fetch();
    panel_y.fetch();
  };
  // Writes what was fetched to the other stage, and starts to read there.
  int stage = 1;
  const Word<Input>*next_x, *next_y;
  auto publish = [&] {
    stage ^= 1;
    Word<Input>* const panels = shared + stage * stage_size;
    panel_x.store(panels);
    panel_y.store(panels + PanelX::size);
    next_x = panels + share_x.row(0);
    next_y = panels + PanelX::size + share_y.row(0);
    __syncthreads();
  };
  Word<Input> x[2][Tile::thread_x], y[2][Tile::thread_y];
  auto load = [&](int set) {
    share_x.load(x[set], next_x);
    share_y.load(y[set], next_y);
    next_x += PanelX::pitch;
    next_y += PanelY::pitch;
  };
  Total<Input> totals[Tile::thread_y][Tile::thread_x] = {};
  auto multiply = [&](int set, bool ends_step = false) {
#pragma unroll
    for (int j = 0; j < Tile::thread_y; ++j) {
#pragma unroll
      for (int n = 0; n < Tile::thread_x; ++n) {
        // Back and forth, so that each multiply-add shares a register with the one before.
        const int i = j % 2 ? Tile::thread_x - 1 - n : n;
        totals[j][i].add(x[set][i], y[set][j], ends_step);
      }
    }
  };

  fetch();
  publish();
  load(0);
#pragma unroll 1
  for (int steps = work.last_step - work.first_step; steps > 0; --steps) {
    if (steps > 1) fetch();
#pragma unroll Tile::unroll
    for (int word = 2; word < words; word += 2) {
      load(1);
      multiply(0);
      load(0);
      multiply(1);
    }
    load(1);
    multiply(0);
    // The step's last word is in registers, and the other stage was last read before the previous
    // barrier. So one barrier a step is enough, with a product left to cover the loads after it.
    publish();
    load(0);
    multiply(1, true);
  }

  // One patch for each of a thread's runs along y keeps the largest tile within 64 KB.
  constexpr int parts = share_y.runs, run = share_y.run;
  const Patch<Sum<Input>, Tile::x, Tile::y / parts> patch{reinterpret_cast<Sum<Input>*>(shared)};
#pragma unroll 1
  for (int part = 0; part < parts; ++part) {
    __syncthreads();
    patch.fill(parameters.swapped, [&](auto at) {
#pragma unroll
      for (int j = 0; j < Tile::thread_y; ++j) {
        if (j / run != part) continue;
#pragma unroll
        for (int i = 0; i < Tile::thread_x; ++i) {
          // One at a time: a wide store would tie sums to neighbouring registers, whose banks then
          // clash with the factors' in the main loop.
          volatile Sum<Input>& place = at(share_x.row(i), share_y.row(j % run));
          place = totals[j][i].sum;
        }
      }
    });
    patch.template store_for_block<Out, Tile::threads>(parameters, work, part * (Tile::y / parts));
  }
}

// There is usually a block for each item. As a fallback that seldom runs, it gets just one wave.
template <class Input, class Out, class Tile, Major MajorX, Major MajorY>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks)
    kernel(const __grid_constant__ Parameters<Sum<Input>> parameters) {
  if (!parameters.begin()) return;
#pragma unroll 1
  for (uint32 item = blockIdx.x; item < uint32(parameters.schedule.items); item += gridDim.x) {
    compute<Input, Out, Tile, MajorX, MajorY>(parameters, parameters.schedule[item]);
    __syncthreads();
  }
}

}  // namespace gemm::simt
