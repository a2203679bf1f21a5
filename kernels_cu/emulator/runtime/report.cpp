// Ends a launch with a message that says which thread did what.
#include <stdarg.h>

#include "state.h"

namespace emulator {

static void append_list(const char* format, va_list values) {
  const Size used = strlen(outcome.message);
  vsnprintf(outcome.message + used, sizeof outcome.message - used, format, values);
}

__attribute__((format(printf, 1, 2))) static void append(const char* format, ...) {
  va_list values;
  va_start(values, format);
  append_list(format, values);
  va_end(values);
}

static void append_place(const char* name, uint3 place) {
  append("%s (%u, %u, %u)", name, place.x, place.y, place.z);
}

static const char* file_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

void fail(Status status, const char* format, ...) {
  outcome.status = status;
  outcome.message[0] = 0;
  if (current) {
    append_place("thread", current->index);
    append_place(" of block", current->block->index);
    append(" ");
  }
  va_list values;
  va_start(values, format);
  append_list(format, values);
  va_end(values);
  end_launch();
}

static bool wait_alike(const Thread& a, const Thread& b) {
  if (a.ended || b.ended) return a.ended == b.ended;
  return a.instruction == b.instruction && a.site.file == b.site.file &&
         a.site.line == b.site.line && a.mbarrier == b.mbarrier;
}

static void append_wait(const Thread& thread, int last) {
  const bool one = thread.number == last;
  one ? append(" thread %d", last) : append(" threads %d-%d", thread.number, last);
  if (thread.ended) return append(" ended");
  char mbarrier[200] = "";
  if (thread.mbarrier) describe_mbarrier(thread.mbarrier, mbarrier, sizeof mbarrier);
  append(" wait%s at %s:%d in %s%s", one ? "s" : "", file_name(thread.site.file), thread.site.line,
         thread.instruction, mbarrier);
}

void report_deadlock() {
  constexpr int most_runs = 8;
  outcome.status = Status::hang;
  strcpy(outcome.message, "deadlock.");
  for (int rank = 0; rank < launch.cluster; ++rank) {
    const Thread* threads = blocks[rank].threads;
    append_place(" In block", blocks[rank].index);
    int first = 0;
    for (int runs = 0; first < block_size && runs < most_runs; ++runs) {
      int last = first;
      while (last + 1 < block_size && wait_alike(threads[first], threads[last + 1])) ++last;
      append(runs ? ";" : ":");
      append_wait(threads[first], last);
      first = last + 1;
    }
    append(first < block_size ? "; and more." : ".");
  }
  end_launch();
}

void trap() { fail(Status::fault, "traps"); }

// The linker sends a kernel's calls of the C library's function here.
extern "C" EXPORT void __wrap___assert_fail(const char* text, const char* file, int line) {
  fail(Status::fault, "fails the assertion `%s` at %s:%d", text, file_name(file), line);
}

// What -fsanitize=alignment passes when it finds a misaligned access.
struct Mismatch {
  const char* file;
  uint32 line, column;
  const void* type;
  unsigned char log_alignment;
};

extern "C" EXPORT void __ubsan_handle_type_mismatch_v1_abort(Mismatch* place, uintptr_t address) {
  const int alignment = 1 << place->log_alignment;
  fail(Status::fault, "makes a misaligned access at %s:%u: the address is a multiple of %d plus %d",
       file_name(place->file), place->line, alignment, int(address % alignment));
}

}  // namespace emulator
