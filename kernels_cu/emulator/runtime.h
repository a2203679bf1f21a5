// What a kernel can ask of the emulator. The bodies, in runtime/, are compiled once; this header
// is compiled with every kernel, so it includes nothing.
#pragma once

struct uint3 {
  unsigned x, y, z;
};

#pragma GCC visibility push(default)
namespace emulator {

using uint32 = unsigned;
using uint64 = unsigned long long;
using Size = decltype(sizeof 0);

// As a default argument, the place of the call: a deadlock's report names it.
struct Site {
  const char* file;
  int line;

  constexpr Site(const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}
};

enum class Type { f16, bf16, tf32, e4m3, e5m2, s8, u8, f32, s32, f64 };

// A kernel's static shared variables. Each gets its place when it is first reached.
struct Statics {
  struct Variable {
    const void* key;
    int offset, size;
  };
  int count;
  Variable variables[64];
};

// What a compiled kernel exports. gemm_cli/device/emulator.py reads the first two members.
struct Module {
  int parameter_count;
  const int* parameter_sizes;
  void (*call)(void* const* arguments);
  Statics* statics;
  const char *begin, *end;  // its constants and __device__ variables
};

// Memory.
void* dynamic_shared() __attribute__((const));
void* static_shared(Statics& statics, const void* key, Size size, Size alignment);
uint32 shared_address(const void* pointer);
void* in_block(const void* pointer, int rank);
int cluster_rank() __attribute__((const));
void poll(const volatile void* address, Size size);  // lets other threads run
long long nanoseconds();
[[noreturn]] void trap();

// Barriers, and exchanges within a warp.
struct Tally {
  int threads, true_predicates;
};
Tally block_barrier(bool predicate, Site site);
void named_barrier(int barrier, int threads, bool waits, Site site);
void cluster_barrier(Site site);
void warp_barrier(uint32 lanes, Site site);
uint64 shuffle(uint32 lanes, uint64 value, int source, Site site);
uint32 ballot(uint32 lanes, bool predicate, Site site);
uint32 active_lanes();
int lane() __attribute__((const));

// Barriers in shared memory.
void initialize_mbarrier(void* barrier, int arrivals);
void arrive(void* barrier, int expected_bytes);
void wait(void* barrier, int parity, Site site);

// Asynchronous copies.
void copy_async(void* destination, const void* source, int bytes, int valid_bytes);
void commit_copies();
void wait_for_copies(int pending);
void load_box(void* destination, const void* map, int inner, int outer, int batch, void* barrier);
void multicast_box(void* destination, const void* map, int inner, int outer, int batch,
                   void* barrier, uint32 blocks);
void load_bytes(void* destination, const void* source, int bytes, void* barrier);
void store_box(const void* map, int inner, int outer, int batch, const void* source);
void commit_stores();
void wait_for_stores(int pending);

// Tensor cores.
struct Wgmma {
  Type input;
  int n;
  bool transpose_a, transpose_b, accumulate;
  uint64 a, b;  // descriptors
};
struct Wmma {
  Type input, output;
  int m, n, k;
};
void load_matrices(uint32* registers, const void* row, int count, bool transposed, Site site);
void store_matrices(void* row, const uint32* registers, int count, bool transposed, Site site);
void mma(Type input, void* d, const void* a, const void* b, Site site);
void wmma(const Wmma& shape, void* d, const void* a, const void* b, const void* c, Site site);
void wgmma(const Wgmma& instruction, void* d, const uint32* a_or_null, Site site);
void wgmma_fence();
void wgmma_commit(Site site);
void wgmma_wait(int pending, Site site);
void warpgroup_barrier(Site site);

// Number types. Narrowing rounds to nearest even; the 8-bit types saturate.
float widen(Type type, uint32 bits) __attribute__((const));
uint32 narrow(Type type, double value) __attribute__((const));
uint32 fma_halves(uint32 a, uint32 b, uint32 c) __attribute__((const));

}  // namespace emulator
#pragma GCC visibility pop
