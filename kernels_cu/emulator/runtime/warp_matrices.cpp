// A warp's matrix instructions: ldmatrix, stmatrix, mma.sync and WMMA.
#include "arithmetic.h"

namespace emulator {

static void require_whole_warp(const Thread* first, uint32 members) {
  if (~members) {
    fail(Status::fault, "is in a warp that has %d threads left for %s, which needs 32",
         __builtin_popcount(members), first[__builtin_ctz(members)].instruction);
  }
}

struct Rows {
  uint32* registers;
  char* row;
  int count;
  bool transposed;
};

// Lane l names row l % 8 of matrix l / 8, and holds two neighbours of row l / 4 of every matrix.
template <bool Loads>
static void move_matrices(Thread* first, uint32 members) {
  require_whole_warp(first, members);
  auto of = [&](int lane) { return static_cast<Rows*>(first[lane].operands); };
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 2 * of(0)->count; ++i) {
      const int matrix = i / 2, row = lane / 4, column = lane % 4 * 2 + i % 2;
      char* held = reinterpret_cast<char*>(of(lane)->registers) + 2 * i;
      char* shared = of(0)->transposed ? of(8 * matrix + column)->row + 2 * row
                                       : of(8 * matrix + row)->row + 2 * column;
      Loads ? memcpy(held, shared, 2) : memcpy(shared, held, 2);
    }
  }
}

void load_matrices(uint32* registers, const void* row, int count, bool transposed, Site site) {
  if (lane() < 8 * count) check_shared(row, 16, 16, "ldmatrix");
  Rows rows{registers, (char*)row, count, transposed};
  meet_warp(~0u, "ldmatrix", site, &rows, move_matrices<true>);
}

void store_matrices(void* row, const uint32* registers, int count, bool transposed, Site site) {
  if (lane() < 8 * count) check_shared(row, 16, 16, "stmatrix");
  Rows rows{const_cast<uint32*>(registers), static_cast<char*>(row), count, transposed};
  meet_warp(~0u, "stmatrix", site, &rows, move_matrices<false>);
}

struct Fragments {
  Wmma shape;
  char* d;
  const char *a, *b, *c;
};

static const Fragments& fragments_of(const Thread& thread) {
  return *static_cast<const Fragments*>(thread.operands);
}

// m16n8, with k as long as eight words; a word is 32 bits or one double.
static void run_mma(Thread* first, uint32 members) {
  require_whole_warp(first, members);
  const auto [input, output, m, n, k] = fragments_of(*first).shape;
  const int word = size_of(output), per_word = k / 8;
  double a[16 * 32], b[32 * 8], sums[16 * 8];
  for (int lane = 0; lane < 32; ++lane) {
    const Fragments& own = fragments_of(first[lane]);
    for (int i = 0; i < 4; ++i) {
      const int depth = word_column(lane, i) * per_word;
      decode(input, own.a + i * word, per_word, a + word_row(lane, i) * k + depth);
      if (i % 2 == 0) decode(input, own.b + i / 2 * word, per_word, b + depth * n + lane / 4, n);
      decode(output, own.c + i * word, 1, sums + sum_row(lane, i) * n + sum_column(lane, i));
    }
  }
  multiply(input, m, n, k, a, b, sums);
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      encode(output, sums[sum_row(lane, i) * n + sum_column(lane, i)],
             fragments_of(first[lane]).d + i * word);
    }
  }
}

void mma(Type input, void* d, const void* a, const void* b, Site site) {
  const int k = input == Type::f64 ? 8 : 32 / size_of(input);
  Fragments own{{input, accumulator_of(input), 16, 8, k}, (char*)d, (char*)a, (char*)b, (char*)d};
  meet_warp(~0u, "mma.sync", site, &own, run_mma);
}

// WMMA leaves its layout open. Here the lanes hold equal runs of each matrix, row by row.
static void run_wmma(Thread* first, uint32 members) {
  require_whole_warp(first, members);
  const auto [input, output, m, n, k] = fragments_of(*first).shape;
  const int of_a = m * k / 32, of_b = k * n / 32, of_sums = m * n / 32;
  double a[32 * 16], b[16 * 32], sums[16 * 16];
  for (int lane = 0; lane < 32; ++lane) {
    const Fragments& own = fragments_of(first[lane]);
    decode(input, own.a, of_a, a + lane * of_a);
    decode(input, own.b, of_b, b + lane * of_b);
    decode(output, own.c, of_sums, sums + lane * of_sums);
  }
  multiply(input, m, n, k, a, b, sums);
  for (int i = 0; i < m * n; ++i) {
    encode(output, sums[i], fragments_of(first[i / of_sums]).d + i % of_sums * size_of(output));
  }
}

void wmma(const Wmma& shape, void* d, const void* a, const void* b, const void* c, Site site) {
  Fragments own{shape, (char*)d, (char*)a, (char*)b, (char*)c};
  meet_warp(~0u, "wmma::mma_sync", site, &own, run_wmma);
}

}  // namespace emulator
