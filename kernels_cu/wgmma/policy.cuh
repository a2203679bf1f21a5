// The shape of one Hopper kernel, and the shared memory that follows from it.
// gemm_cli/kernels/wgmma.py works out the same sizes.
#pragma once

#include "common/patch.cuh"
#include "ptx/tma.cuh"

namespace gemm::wgmma {

// Every row of a tile in shared memory is one span of the 128-byte swizzle.
constexpr int row_bytes = 128;

constexpr int most_slots = 4;  // see wgmma/box_writer.cuh

// Where byte `byte` of row `row` lies: 16-byte units are permuted by the row's low three bits.
__device__ __forceinline__ int swizzled(int row, int byte) {
  return row * row_bytes + (byte ^ row % 8 * 16);
}

// How X reaches the tensor cores.
enum class Feed {
  shared,     // by descriptor, like Y
  registers,  // transposed on the way: wgmma itself transposes only 16-bit types
  split,      // by descriptor, as the two halves and the scales of support/split.cu
  splitting,  // as floats, split on the way through registers; only Y has been through that pass
  parts,  // as floats, made tf32x3's parts on the way through registers; see wgmma/converter.cuh
};

// What the consumers of a block divide among them.
enum class Division {
  rows,   // of one tile
  tiles,  // one multiplies a tile of its own while the other stores
  steps,  // of one tile, too small for a single consumer to hide its latencies
};

// A block is `Consumers` warpgroups, each with `Strips` strips of 64 rows of X by `Width` rows
// of Y. Each has `StagingKiB` of shared memory to pass its results through.
template <class InputType, class OutputType, Feed FeedOfX, int Consumers, int Strips, int Width,
          int Stages, int StagingKiB, Division Divides>
struct Policy {
  using Input = InputType;
  using Out = OutputType;
  using Scalar = Sum<Input>;
  using Sums = Scalar[Width / 2];  // a thread's, of one strip
  static constexpr Feed feed = FeedOfX;
  static constexpr int consumers = Consumers, strips = Strips, stages = Stages;
  static constexpr bool alternates = Divides == Division::tiles;
  static constexpr int step_stride = Divides == Division::steps ? Consumers : 1;
  static constexpr int consumers_per_stage = Divides == Division::rows ? Consumers : 1;
  static constexpr int tile_x = consumers_per_stage * Strips * 64, tile_y = Width;
  static constexpr int depth = row_bytes / sizeof(Input);
  static constexpr bool has_halves = feed == Feed::split || feed == Feed::splitting;
  static constexpr bool has_doubles = same<Input, double>;
  static constexpr bool has_parts = feed == Feed::parts;
  // wgmma reads a tf32 Y only k-major. Wider tiles leave no time to transpose it in shared memory.
  static constexpr bool has_converter = same<Input, tf32> && Width <= 128 && !alternates;
  static constexpr bool through_registers = feed != Feed::shared && feed != Feed::split;
  static constexpr int planes =
      has_halves ? 2 : 1;  // copied: high and low halves, or 32 floats each

  // Tensor cores truncate as they add, and keep only 13 bits for fp8. Where that would show, each
  // step is summed from zero and then added to the total by ordinary arithmetic.
  static constexpr bool promotes = has_halves || has_parts || same<Input, e4m3>;

  // Whether two consumers are made to use the tensor cores in turn, a step at a time.
  static constexpr bool takes_turns =
      consumers_per_stage == 2 && Strips == 1 && (promotes || through_registers);
  // Other consumers of a wide tile take turns for its last steps: one stores while another
  // multiplies.
  static constexpr int staggered_steps =
      consumers_per_stage > 1 && Width >= 128 ? smaller(3, Stages - 1) : 0;

  // Two consumers and a producer get 168 registers each, and three get 128. Consumers that need
  // more take them from a whole producer warpgroup; otherwise the producer is a single warp.
  static constexpr bool trades_registers = Consumers > 1 &&
                                           (Strips + promotes) * Width * sizeof(Scalar) > 512;
  static constexpr bool needs_every_register =
      Strips * Width > 256 || (promotes && through_registers && Width > 160);
  static constexpr int consumer_registers = has_parts              ? 208
                                            : needs_every_register ? 240
                                            : Consumers == 2       ? 232
                                                                   : 160;
  static constexpr int producer_registers =
      (Consumers == 2 ? 504 : 512) - Consumers * consumer_registers;
  static constexpr bool is_narrow = Width <= 32;
  static constexpr bool is_crowded = Strips * Width > 256 || Consumers > 2;  // with sums
  static constexpr int threads = Consumers * 128 + (trades_registers || has_converter ? 128 : 32);

  static constexpr bool takes_any = (sizeof(Input) == 2 && !has_halves) || has_doubles || has_parts;
  static constexpr bool takes_any_y = takes_any || has_converter;

  // An operand that is not k-major comes in square boxes, so its tile is whole boxes. A tile
  // narrower than that gets a narrower box, whose lines still lie 128 bytes apart.
  static constexpr int x_bytes = tile_x * row_bytes;
  static constexpr int y_bytes = (takes_any_y ? larger(tile_y, depth) : tile_y) * row_bytes;

  static_assert(Width == 16 || (Width % 32 == 0 && Width <= 192) || Width == 256,
                "not a width that is written");
  static_assert(Stages % step_stride == 0, "a stage is always the same consumer's");
  static_assert(!alternates || (Consumers == 2 && !promotes && !through_registers),
                "one consumer alone must keep the tensor cores busy");
  static_assert(feed != Feed::registers || tile_x % depth == 0, "X must be whole boxes");

  struct Stage {
    char x[planes][x_bytes];
    char y[planes + has_parts][y_bytes];
  };
  struct Scales {
    float x[has_halves ? tile_x : 4];
    float y[has_halves ? tile_y : 4];
  };
  static constexpr int staging_bytes = StagingKiB * 1024;

  struct Shared {
    Stage stages[Stages];
    char staging[Consumers][staging_bytes];
    Scales scales[Stages];
    ptx::Barrier full[Stages];                    // the stage's copies have landed
    ptx::Barrier converted[Stages];               // see wgmma/converter.cuh
    ptx::Barrier empty[Stages];                   // every warp that reads the stage is done with it
    ptx::Barrier fetched[Consumers][most_slots];  // a slot of staging holds what was in C
  };

  __device__ static bool converts(const Parameters<Scalar>& parameters) {
    return has_parts || (has_converter && !parameters.y.k_major);
  }

  // Calls `body` with two Constants, which say whether X and Y are k-major.
  template <class Body>
  __device__ __forceinline__ static void with_majors(const Parameters<Scalar>& parameters,
                                                     Body body) {
    constexpr bool knows_x = !takes_any && feed != Feed::splitting;
    specialise<knows_x, feed != Feed::registers>(parameters.x.k_major, [&](auto x) {
      specialise<!takes_any_y, true>(parameters.y.k_major, [&](auto y) { body(x, y); });
    });
  }

  // Barrier 0 is the block's, and each consumer has the next.
  __device__ static void synchronize(int consumer) { ptx::named_barrier(1 + consumer, 128); }
  // The consumers that divide a tile's rows.
  __device__ static void synchronize_tile() { ptx::named_barrier(14, 128 * consumers_per_stage); }

  __device__ static int first_row(int consumer, int strip) {
    return ((consumers_per_stage > 1 ? consumer * Strips : 0) + strip) * 64;
  }
  // Which of its strip's 64 rows a thread's upper (0) or lower (1) sums belong to. Neighbouring
  // rows come out of a transposing load together, so those feeds give a thread two neighbours.
  __device__ static int row_of(int thread, int half) {
    const int group = thread % 32 / 4;
    return thread / 32 * 16 + (through_registers ? 2 * group + half : group + 8 * half);
  }
  // Sum i of a thread is in row_of(thread, i / 2 % 2) and in this column.
  __device__ static int column_of(int thread, int i) { return i / 4 * 8 + thread % 4 * 2 + i % 2; }
};

// A place in the ring of stages. Barriers tell laps apart by their parity.
template <int Stages, int Stride = 1>
struct Cursor {
  int stage = 0, parity = 0;

  __device__ __forceinline__ void advance() {
    if ((stage += Stride) >= Stages) stage = Stride > 1 ? stage - Stages : 0, parity ^= 1;
  }

  __device__ __forceinline__ void skip(int steps) {
    const uint32 place = stage + steps;
    stage = place % Stages, parity ^= place / Stages % 2;
  }
};

}  // namespace gemm::wgmma
