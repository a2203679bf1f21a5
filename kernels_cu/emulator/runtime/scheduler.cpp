// Runs a grid. A thread runs until it must wait, and the threads woken last run first: so one warp
// gets as far ahead of the others as the kernel's barriers let it.
#include <sys/mman.h>
#include <time.h>

#include "fibers.h"
#include "signals.h"
#include "state.h"

extern "C" {
EXPORT uint3 threadIdx, blockIdx, blockDim, gridDim;
}

namespace emulator {

static Thread threads[largest_cluster * largest_block];
static void *caller_stack_pointer, *grid_stack_pointer;
static int alive_in_cluster;
static long idle_polls;

// The threads that can run.
static struct Queue {
  static constexpr unsigned capacity = 2 * largest_cluster * largest_block;
  Thread* ring[capacity];
  unsigned head, tail;

  bool empty() const { return head == tail; }
  void push_front(Thread* thread) { ring[--head % capacity] = thread; }
  void push_back(Thread* thread) { ring[tail++ % capacity] = thread; }
  Thread* pop() { return ring[head++ % capacity]; }
} ready;

static void run_next(void** stack_pointer) {
  while (ready.empty()) {
    if (!land_awaited_load()) report_deadlock();
  }
  Thread* previous = current;
  current = ready.pop();
  threadIdx = current->index;
  blockIdx = current->block->index;
  if (current != previous) switch_stack(stack_pointer, current->stack_pointer);
}

void suspend(const char* instruction, Site site) {
  current->instruction = instruction;
  current->site = site;
  run_next(&current->stack_pointer);
}

void wake(Thread* thread) { ready.push_front(thread); }

void wake_all(std::vector<Thread*>& waiters) {
  for (; !waiters.empty(); waiters.pop_back()) wake(waiters.back());
}

void yield_to_woken() {
  ready.push_back(current);
  run_next(&current->stack_pointer);
}

void poll(const volatile void* address, Size size) {
  constexpr long most_idle_polls = 1 << 25;
  check(const_cast<const void*>(address), size, "accesses");
  uint64 value = 0;
  memcpy(&value, const_cast<const void*>(address), size < 8 ? size : 8);
  const bool idle = address == current->polled_address && value == current->polled_value;
  current->polled_address = address;
  current->polled_value = value;
  idle_polls = idle ? idle_polls + 1 : 0;
  if (idle_polls > most_idle_polls) {
    fail(Status::hang,
         "spins on memory that nothing changes (the emulator runs blocks one after another)");
  }
  if (idle) land_awaited_load();
  yield_to_woken();
}

void end_launch() {
  void* abandoned;
  current = nullptr;
  switch_stack(&abandoned, caller_stack_pointer);
  __builtin_unreachable();
}

static void run_thread() {
  launch.module->call(launch.arguments);
  current->ended = true;
  idle_polls = 0;
  if (--current->block->alive == 0) check_copies_ended(*current->block);
  leave_barriers();
  if (--alive_in_cluster == 0) switch_stack(&current->stack_pointer, grid_stack_pointer);
  run_next(&current->stack_pointer);
}

// The inaccessible part below each stack turns an overflow into a signal.
static char* new_stack() {
  constexpr Size guard = 1 << 16;
  void* memory = mmap(nullptr, guard + stack_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) fail(Status::no_memory, "the host has no memory for threads' stacks");
  mprotect(memory, guard, PROT_NONE);
  return static_cast<char*>(memory) + guard;
}

static void start_block(Block& block, uint3 index, int rank) {
  block.index = index;
  block.rank = rank;
  block.alive = block_size;
  block.threads = threads + rank * block_size;
  poison_shared(block);
  for (Warpgroup& group : block.warpgroups) {
    group.alive = group.waiting = group.fenced = false;
    group.products.clear();
  }
  uint3 place{};
  for (int number = 0; number < block_size; ++number) {
    Thread& thread = block.threads[number];
    if (!thread.stack) thread.stack = new_stack();
    // Staggered, or the tops of all stacks would compete for a few sets of the host's caches.
    thread.stack_pointer = new_fiber(thread.stack + stack_bytes - number % 128 * 448, run_thread);
    thread.block = &block;
    thread.index = place;
    thread.number = number;
    thread.ended = false;
    thread.mbarrier = nullptr;
    thread.copies.clear();
    thread.stores.clear();
    warpgroup_of(&thread).alive |= Lanes(1) << number % 128;
    ready.push_back(&thread);
    if (++place.x == blockDim.x) place.x = 0, ++place.y;
    if (place.y == blockDim.y) place.y = 0, ++place.z;
  }
}

static void run_cluster(uint3 first) {
  current = nullptr;
  ready.head = ready.tail = 0;
  reset_barriers();
  reset_mbarriers();
  reset_loads();
  for (int rank = 0; rank < launch.cluster; ++rank) {
    start_block(blocks[rank], {first.x + rank, first.y, first.z}, rank);
  }
  alive_in_cluster = launch.cluster * block_size;
  run_next(&grid_stack_pointer);
}

static void run_grid() {
  prepare_memory();
  for (unsigned z = 0; z < gridDim.z; ++z) {
    for (unsigned y = 0; y < gridDim.y; ++y) {
      for (unsigned x = 0; x < gridDim.x; x += launch.cluster) run_cluster({x, y, z});
    }
  }
}

int lane() { return current->number % 32; }
int cluster_rank() { return current->block->rank; }

long long nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
}

extern "C" EXPORT Status emulator_launch(const Launch* description, const char** message) {
  launch = *description;
  blockDim = launch.block;
  gridDim = launch.grid;
  block_size = blockDim.x * blockDim.y * blockDim.z;
  idle_polls = 0;
  *message = outcome.message;
  outcome.status = Status::done;
  const SignalGuard guard(launch.time_limit);
  // The grid is a fiber too, so that a failure anywhere can return here by switching stacks.
  alignas(16) static char grid_stack[1 << 18];
  switch_stack(&caller_stack_pointer, new_fiber(grid_stack + sizeof grid_stack, [] {
    run_grid();
    end_launch();
  }));
  return outcome.status;
}

}  // namespace emulator
