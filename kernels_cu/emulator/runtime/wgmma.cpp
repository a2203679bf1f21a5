// Hopper's warpgroup products. They are computed only when they are waited for.
#include "arithmetic.h"

namespace emulator {

constexpr int depth_bytes = 32;

// The `rows` rows of 32 bytes of k that a descriptor names, one after another.
static Bytes gather(uint64 descriptor, int rows, bool mn_major) {
  auto field = [&](int bit) { return int(descriptor >> bit & 0x3fff) * 16; };
  const int start = field(0), leading = field(16), stride = field(32), mode = descriptor >> 62;
  const int width = mode ? 256 >> mode : 16;  // of the swizzle's rows; eight of them make an atom
  if (descriptor & 0x3fffc000c000c000) {
    fail(Status::fault, "gives wgmma the descriptor %#llx, with a base offset or reserved bits set",
         descriptor);
  }
  auto piece = [&](int offset) {
    const char* address = current->block->window + swizzle(start + offset, width);
    check_shared(address, 16, 16, "wgmma");
    return address;
  };

  Bytes matrix(rows * depth_bytes);
  if (!mn_major) {
    for (int row = 0; row < rows; ++row) {
      for (int half = 0; half < 2; ++half) {
        const int offset = row / 8 * stride + row % 8 * width + half * (mode ? 16 : leading);
        memcpy(&matrix[row * depth_bytes + half * 16], piece(offset), 16);
      }
    }
    return matrix;
  }
  // Only 16-bit types: a piece holds one k of eight rows.
  const int across_rows = mode ? leading : stride, across_k = mode ? stride : leading;
  for (int k = 0; k < 16; ++k) {
    for (int row = 0; row < rows; row += 8) {
      const char* elements =
          piece(2 * row / width * across_rows + 2 * row % width + k / 8 * across_k + k % 8 * width);
      for (int i = 0; i < 8; ++i) {
        memcpy(&matrix[(row + i) * depth_bytes + 2 * k], elements + 2 * i, 2);
      }
    }
  }
  return matrix;
}

static Bytes gather_a(const Wgmma& wgmma) { return gather(wgmma.a, 64, wgmma.transpose_a); }
static Bytes gather_b(const Wgmma& wgmma) { return gather(wgmma.b, wgmma.n, wgmma.transpose_b); }

struct Issue {
  const Wgmma& instruction;
  void* d;
  const uint32* a;
};

static void start_product(Thread* first, uint32) {
  auto of = [&](int thread) { return static_cast<const Issue*>(first[thread].operands); };
  const Wgmma& wgmma = of(0)->instruction;
  Product product{wgmma, {}, of(0)->a != nullptr, {}, gather_b(wgmma)};
  product.a = product.a_in_registers ? Bytes(64 * depth_bytes) : gather_a(wgmma);
  for (int thread = 0; thread < 128; ++thread) {
    // Each warp reads its own 16 rows of A, but by the same descriptor.
    const Wgmma& other = of(thread)->instruction;
    if (other.a != wgmma.a || other.b != wgmma.b || other.n != wgmma.n ||
        other.accumulate != wgmma.accumulate) {
      fail(Status::fault, "is in a warpgroup whose threads 0 and %d give wgmma different operands",
           thread);
    }
    product.d[thread] = of(thread)->d;
    for (int i = 0; product.a_in_registers && i < 4; ++i) {
      write(&product.a[word_row(thread, i) * depth_bytes + word_column(thread, i) * 4],
            of(thread)->a[i]);
    }
  }
  warpgroup_of(first).products.add(std::move(product));
}

static void finish_product(Product& product) {
  const Wgmma& wgmma = product.instruction;
  if (!product.a_in_registers) poison_changes(product.a, gather_a(wgmma));
  poison_changes(product.b, gather_b(wgmma));

  const Type input = wgmma.input, output = accumulator_of(input);
  const int n = wgmma.n, k = depth_bytes / size_of(input);
  static double a[64 * 32], b[32 * 256], sums[64 * 256];
  decode(input, product.a.data(), 64 * k, a);
  for (int row = 0; row < n; ++row) decode(input, &product.b[row * depth_bytes], k, b + row, n);
  auto each_sum = [&](auto visit) {
    for (int thread = 0; thread < 128; ++thread) {
      for (int i = 0; i < n / 2; ++i) {
        visit(sums[sum_row(thread, i) * n + sum_column(thread, i)],
              static_cast<char*>(product.d[thread]) + 4 * i);
      }
    }
  };
  each_sum([&](double& sum, const char* held) {
    sum = !wgmma.accumulate     ? 0.
          : output == Type::s32 ? double(read<int>(held))
                                : read<float>(held);
  });
  multiply(input, 64, n, k, a, b, sums);
  const int fraction_bits = input == Type::e4m3 ? 13 : 23;
  each_sum([&](double sum, char* held) { encode(output, sum, held, fraction_bits); });
}

void wgmma_fence() { warpgroup_of(current).fenced = true; }

void wgmma(const Wgmma& instruction, void* d, const uint32* a, Site site) {
  if (!warpgroup_of(current).fenced) fail(Status::fault, "starts a wgmma before any wgmma.fence");
  Issue issue{instruction, d, a};
  meet_warpgroup("wgmma.mma_async", site, &issue, start_product);
}

void wgmma_commit(Site site) {
  meet_warpgroup("wgmma.commit_group", site, nullptr,
                 [](Thread* first, uint32) { warpgroup_of(first).products.commit(); });
}

void wgmma_wait(int pending, Site site) {
  meet_warpgroup("wgmma.wait_group", site, &pending, [](Thread* first, uint32) {
    warpgroup_of(first).products.retire(read<int>(first->operands), finish_product);
  });
}

}  // namespace emulator
