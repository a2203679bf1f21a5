// The emulated machine. One cluster runs at a time, its threads as fibers on one host thread.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <vector>

#include "../runtime.h"

#define EXPORT __attribute__((visibility("default")))

namespace emulator {

using Bytes = std::vector<char>;
using Lanes = unsigned __int128;  // a bit for each thread of a warpgroup

constexpr int poison = 0xff;  // NaN in every floating-point type
constexpr int largest_cluster = 8, largest_block = 1024;
constexpr Size stack_bytes = 1 << 20;

// A block's shared memory lies in a window: dynamic from the bottom up, static from the top down.
// As on the GPU, its first kilobyte is reserved and a shared address has the rank from bit 24 on.
constexpr Size window_bytes = 1 << 18, window_reserve = 1024, window_pitch = 1 << 24;

// These four mirror gemm_cli/device/emulator.py.
enum class Status { done, fault, hang, unsupported, no_memory };
struct Span {
  uintptr_t begin, end;
};
struct TensorMap {
  char* address;
  uint64 shape[3], strides[2], box[2], element_size, rounds_to_tf32, signature;
};
struct Launch {
  const Module* module;
  void* const* arguments;
  const Span* allocations;
  int allocation_count;
  uint3 grid, block;
  int cluster, shared_bytes, shared_limit;
  double time_limit;
};

// Asynchronous operations, committed in groups and retired oldest first.
template <class Operation>
struct Groups {
  std::vector<Operation> operations;
  std::vector<Size> sizes;
  Size open = 0;

  void add(Operation operation) { operations.push_back(std::move(operation)), ++open; }
  void commit() { sizes.push_back(open), open = 0; }
  void clear() { operations.clear(), sizes.clear(), open = 0; }

  template <class Complete>
  void retire(Size pending_groups, Complete complete) {
    Size count = 0;
    for (; sizes.size() > pending_groups; sizes.erase(sizes.begin())) count += sizes.front();
    for (Size i = 0; i < count; ++i) complete(operations[i]);
    operations.erase(operations.begin(), operations.begin() + count);
  }
};

struct Copy {
  char* destination;
  const char* source;
  int bytes, valid_bytes;
};
struct Box {
  TensorMap map;
  int inner, outer, batch;
  char* shared;
};
struct Store {
  Box box;
  Bytes source;  // as it was at the start
};
struct Product {
  Wgmma instruction;
  void* d[128];
  bool a_in_registers;
  Bytes a, b;  // as they were at the start
};

struct Block;
struct Thread;

// What a collective instruction does once all its threads are there. It gets the warpgroup's or
// the warp's first thread, and the lanes of that warp that take part.
using Action = void (*)(Thread* first, uint32 members);

struct Thread {
  void* stack_pointer;
  char* stack;
  Block* block;
  uint3 index;
  int number;  // within the block
  bool ended;

  // While it waits.
  const char* instruction;
  Site site;
  Lanes partners;
  Action action;
  void* operands;
  const void* mbarrier;

  const volatile void* polled_address;
  uint64 polled_value;
  Groups<Copy> copies;
  Groups<Store> stores;
};

struct Warpgroup {
  Lanes alive, waiting;
  bool fenced;
  Groups<Product> products;
};

struct Barrier {
  std::vector<Thread*> waiters;
  int arrivals, true_predicates;
  Tally last;
};

struct Block {
  uint3 index;
  int rank, alive;
  char* window;
  Thread* threads;
  Warpgroup warpgroups[largest_block / 128];
  Barrier barriers[16];
};

inline Launch launch;
inline Block blocks[largest_cluster];
inline int block_size;
inline Thread* current;  // null outside a launch
inline struct Outcome {
  Status status;
  char message[4096];
} outcome;

inline Warpgroup& warpgroup_of(const Thread* thread) {
  return thread->block->warpgroups[thread->number / 128];
}

// scheduler.cpp
void suspend(const char* instruction, Site site);
void wake(Thread* thread);  // to run next
void wake_all(std::vector<Thread*>& threads);
void yield_to_woken();
[[noreturn]] void end_launch();

// report.cpp
[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(Status, const char* format, ...);
[[noreturn]] void report_deadlock();

// memory.cpp
void prepare_memory();
void poison_shared(const Block& block);
void check(const void* address, Size size, const char* verb);
void check_shared(const void* address, Size size, Size alignment, const char* instruction);
void check_global(const void* address, Size size, Size alignment, const char* instruction);
void poison_changes(Bytes& before, const Bytes& after);

// barriers.cpp
void meet_warp(uint32 lanes, const char* instruction, Site, void* operands, Action);
void meet_warpgroup(const char* instruction, Site, void* operands, Action);
void leave_barriers();
void reset_barriers();

// mbarriers.cpp
void deliver(void* barrier, int bytes);
bool is_awaited(const void* barrier);
void describe_mbarrier(const void* barrier, char* text, Size size);
void reset_mbarriers();

// copies.cpp
bool land_awaited_load();
void check_copies_ended(const Block& block);
void reset_loads();

// Exchanges a row's 16-byte pieces by the address bits from 7 up; `width` is the row's bytes.
inline uintptr_t swizzle(uintptr_t address, int width) {
  return address ^ (address >> 7 & (width / 16 - 1)) << 4;
}

template <class Value>
Value read(const void* address) {
  Value value;
  memcpy(&value, address, sizeof value);
  return value;
}

template <class Value>
void write(void* address, Value value) {
  memcpy(address, &value, sizeof value);
}

}  // namespace emulator
