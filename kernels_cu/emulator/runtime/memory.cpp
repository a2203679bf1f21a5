// Shared memory, and the check of every access. Kernels are compiled with -fsanitize=thread only
// for its instrumentation: it calls the functions at the end of this file before each access.
#include <sys/mman.h>

#include "state.h"

extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

namespace emulator {

constexpr Size windows_bytes = largest_cluster * window_pitch;
constexpr Size static_limit = 48 << 10, static_gap = 128;

static bool in_use[window_bytes + 16];  // for each byte of a window
static Span recent[2];                  // the allocations that were used last

// Static variables outside functions are placed as their module loads, before any launch.
static char* reserve_windows() {
  void* memory = mmap(nullptr, windows_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<char*>(memory);
}
static char* const windows = reserve_windows();

static char* own_window() { return current ? current->block->window : windows; }
static Size offset_in_windows(const void* address) {
  return uintptr_t(address) - uintptr_t(windows);
}

static void admit_statics(const Statics& statics) {
  Size total = 0;
  for (int i = 0; i < statics.count; ++i) total += statics.variables[i].size;
  if (total > static_limit || total + launch.shared_bytes > Size(launch.shared_limit)) {
    fail(Status::unsupported,
         "needs %zu bytes of static shared memory and %d of dynamic: the limits are %zu of static "
         "and %d in all",
         total, launch.shared_bytes, static_limit, launch.shared_limit);
  }
  for (int i = 0; i < statics.count; ++i) {
    memset(in_use + statics.variables[i].offset, true, statics.variables[i].size);
  }
}

void prepare_memory() {
  if (!windows) fail(Status::no_memory, "the host has no room for shared memory");
  for (int rank = 0; rank < largest_cluster; ++rank) {
    blocks[rank].window = windows + rank * window_pitch;
  }
  recent[0] = recent[1] = {};
  memset(in_use, false, sizeof in_use);
  memset(in_use + window_reserve, true, launch.shared_bytes);
  admit_statics(*launch.module->statics);
}

void poison_shared(const Block& block) {
  const Statics& statics = *launch.module->statics;
  memset(block.window + window_reserve, poison, launch.shared_bytes);
  for (int i = 0; i < statics.count; ++i) {
    memset(block.window + statics.variables[i].offset, poison, statics.variables[i].size);
  }
}

void* dynamic_shared() { return own_window() + window_reserve; }

void* static_shared(Statics& statics, const void* key, Size size, Size alignment) {
  for (int i = 0; i < statics.count; ++i) {
    if (statics.variables[i].key == key) return own_window() + statics.variables[i].offset;
  }
  if (statics.count == sizeof statics.variables / sizeof *statics.variables) {
    if (!current) return nullptr;
    fail(Status::unsupported, "has over %d static shared variables", statics.count);
  }
  const int top = statics.count ? statics.variables[statics.count - 1].offset : window_bytes;
  const int offset = (top - static_gap - size) & -(alignment > 16 ? alignment : 16);
  statics.variables[statics.count++] = {key, offset, int(size)};
  if (current) {
    admit_statics(statics);
    for (int rank = 0; rank < launch.cluster; ++rank) {
      memset(blocks[rank].window + offset, poison, size);
    }
  }
  return own_window() + offset;
}

uint32 shared_address(const void* pointer) { return offset_in_windows(pointer); }

void* in_block(const void* pointer, int rank) {
  if (rank < 0 || rank >= launch.cluster) {
    fail(Status::fault, "names block %d of a cluster of %d", rank, launch.cluster);
  }
  if (offset_in_windows(pointer) >= windows_bytes) {
    fail(Status::fault, "maps an address that is not in shared memory to another block");
  }
  return blocks[rank].window + offset_in_windows(pointer) % window_pitch;
}

static bool holds(Span span, const void* address, Size size) {
  return uintptr_t(address) - span.begin < span.end - span.begin &&
         size <= span.end - uintptr_t(address);
}

static bool is_shared(Size offset, Size size) {
  return offset < window_bytes && size <= window_bytes - offset &&
         !memchr(in_use + offset, false, size);
}

static void check_window(const void* address, Size size, const char* verb) {
  const Size rank = offset_in_windows(address) / window_pitch;
  const Size offset = offset_in_windows(address) % window_pitch;
  if (rank >= Size(launch.cluster) || !is_shared(offset, size)) {
    const Statics& statics = *launch.module->statics;
    for (int i = 0; i < statics.count; ++i) {
      const Statics::Variable& variable = statics.variables[i];
      const long place = long(offset) - variable.offset;
      if (place >= -long(static_gap / 2) && (i == 0 || place < variable.size + long(static_gap))) {
        fail(Status::fault, "%s %zu bytes outside shared memory: at byte %ld of a variable of %d",
             verb, size, place, variable.size);
      }
    }
    fail(Status::fault, "%s %zu bytes outside shared memory: at byte %ld of the %d dynamic ones",
         verb, size, long(offset - window_reserve), launch.shared_bytes);
  }
  if (!blocks[rank].alive) {
    fail(Status::fault, "%s the shared memory of the cluster's block %zu, which has ended", verb,
         rank);
  }
}

static void check_allocation(const void* address, Size size, const char* verb) {
  const Span* nearest = nullptr;
  uintptr_t least = uintptr_t(1) << 32;
  for (int i = 0; i < launch.allocation_count; ++i) {
    const Span& span = launch.allocations[i];
    if (holds(span, address, size)) {
      recent[1] = recent[0], recent[0] = span;
      return;
    }
    const uintptr_t place = uintptr_t(address);
    const uintptr_t distance = place < span.begin ? span.begin - place : place + size - span.end;
    if (distance < least) least = distance, nearest = &span;
  }
  if (holds({uintptr_t(launch.module->begin), uintptr_t(launch.module->end)}, address, size))
    return;
  if (!nearest) fail(Status::fault, "%s %zu bytes at %p, in no allocation", verb, size, address);
  fail(Status::fault, "%s %zu bytes out of bounds: at byte %ld of the nearest buffer, of %zu", verb,
       size, long(uintptr_t(address) - nearest->begin), Size(nearest->end - nearest->begin));
}

static bool is_local(const void* address) {
  return uintptr_t(address) - uintptr_t(current->stack) < stack_bytes;
}

__attribute__((noinline)) void check(const void* address, Size size, const char* verb) {
  if (!current || !size || is_local(address)) return;
  if (offset_in_windows(address) < windows_bytes) return check_window(address, size, verb);
  // threadIdx and its like lie in this library.
  if (holds({uintptr_t(__ehdr_start), uintptr_t(_end)}, address, size)) return;
  check_allocation(address, size, verb);
}

static void check_alignment(const void* address, Size alignment, const char* instruction) {
  if (uintptr_t(address) % alignment) {
    fail(Status::fault, "gives %s a misaligned address: a multiple of %zu plus %zu", instruction,
         alignment, Size(uintptr_t(address) % alignment));
  }
}

void check_shared(const void* address, Size size, Size alignment, const char* instruction) {
  if (offset_in_windows(address) >= windows_bytes) {
    fail(Status::fault, "gives %s an address that is not in shared memory", instruction);
  }
  check_alignment(address, alignment, instruction);
  check_window(address, size, "accesses");
}

void check_global(const void* address, Size size, Size alignment, const char* instruction) {
  check_alignment(address, alignment, instruction);
  if (size && !holds(recent[0], address, size)) check_allocation(address, size, "copies");
}

// An asynchronous reader may see memory at any time from its start to its end.
void poison_changes(Bytes& before, const Bytes& after) {
  if (before == after) return;
  for (Size i = 0; i < before.size(); i += 4) {
    if (memcmp(&before[i], &after[i], 4)) memset(&before[i], poison, 4);
  }
}

template <Size size>
__attribute__((always_inline)) inline void check_quickly(const void* address, const char* verb) {
  if (!current || is_local(address)) return;
  const Size offset = uintptr_t(address) - uintptr_t(current->block->window);
  if (offset < window_bytes && in_use[offset] && in_use[offset + size - 1]) return;
  if (holds(recent[0], address, size) || holds(recent[1], address, size)) return;
  check(address, size, verb);
}

// Threads take turns at volatile accesses, so spin loops end and warps keep in step.
static void check_volatile(const void* address, Size size, const char* verb) {
  check(address, size, verb);
  if (current && !is_local(address)) poll(address, size);
}

#define HOOK extern "C" EXPORT void
#define ACCESS_HOOKS(access, size)                                                       \
  HOOK __tsan_##access##size(void* p) { check_quickly<size>(p, #access "s"); }           \
  HOOK __tsan_unaligned_##access##size(void* p) { check(p, size, #access "s"); }         \
  HOOK __tsan_volatile_##access##size(void* p) { check_volatile(p, size, #access "s"); } \
  HOOK __tsan_unaligned_volatile_##access##size(void* p) { check_volatile(p, size, #access "s"); }
#define HOOKS(size) ACCESS_HOOKS(read, size) ACCESS_HOOKS(write, size)
// clang-format off
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)
HOOK __tsan_read_range(void* address, Size size) { check(address, size, "reads"); }
// clang-format on
HOOK __tsan_write_range(void* address, Size size) { check(address, size, "writes"); }
HOOK __tsan_init() {}
HOOK __tsan_vptr_read() {}
HOOK __tsan_vptr_update() {}
HOOK __tsan_ignore_thread_begin() {}
HOOK __tsan_ignore_thread_end() {}

static void* move_checked(void* destination, const void* source, Size size) {
  check(source, size, "reads");
  check(destination, size, "writes");
  return memmove(destination, source, size);
}

static void* set_checked(void* destination, int byte, Size size) {
  check(destination, size, "writes");
  return memset(destination, byte, size);
}

// Newer compilers call the __tsan_ names; the linker sends older ones to the __wrap_ names.
#define LIBRARY_HOOKS(prefix)                                                                     \
  HOOK* prefix##memcpy(void* to, void* from, Size size) { return move_checked(to, from, size); }  \
  HOOK* prefix##memmove(void* to, void* from, Size size) { return move_checked(to, from, size); } \
  HOOK* prefix##memset(void* to, int byte, Size size) { return set_checked(to, byte, size); }
LIBRARY_HOOKS(__tsan_) LIBRARY_HOOKS(__wrap_)

}  // namespace emulator
