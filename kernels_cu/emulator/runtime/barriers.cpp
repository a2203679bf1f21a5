// Where threads meet: warps, warpgroups, blocks and clusters. Threads that have ended are not
// waited for.
#include "state.h"

namespace emulator {

static Barrier cluster;

static int first_lane(Lanes lanes) {
  return uint64(lanes) ? __builtin_ctzll(lanes) : 64 + __builtin_ctzll(lanes >> 64);
}

static Thread* first_of_warp(Thread* thread) { return thread - thread->number % 32; }

// Runs the instruction that `thread` waits in, if all its partners wait in the same.
static void complete_meeting(Thread* thread) {
  Warpgroup& group = warpgroup_of(thread);
  const Lanes members = thread->partners & group.alive;
  if (members & ~group.waiting) return;
  Thread* first = thread - thread->number % 128;
  const int begin = first_lane(members) / 32 * 32, end = ~thread->partners ? begin + 32 : 128;
  for (int i = begin; i < end; ++i) {
    const Thread& other = first[i];
    if (members >> i & 1 &&
        (other.partners != thread->partners || other.action != thread->action)) {
      return;
    }
  }
  thread->action(first + begin, members >> begin);
  group.waiting &= ~members;
  for (int i = end - 1; i >= begin; --i) {
    if (members >> i & 1) wake(first + i);
  }
}

static void meet(Lanes partners, const char* instruction, Site site, void* operands,
                 Action action) {
  current->partners = partners;
  current->operands = operands;
  current->action = action;
  current->instruction = instruction;
  warpgroup_of(current).waiting |= Lanes(1) << current->number % 128;
  complete_meeting(current);
  suspend(instruction, site);
}

void meet_warp(uint32 lanes, const char* instruction, Site site, void* operands, Action action) {
  if (!(lanes >> lane() & 1)) {
    fail(Status::fault, "is not in the mask %#x that it gives %s", lanes, instruction);
  }
  meet(Lanes(lanes) << current->number % 128 / 32 * 32, instruction, site, operands, action);
}

void meet_warpgroup(const char* instruction, Site site, void* operands, Action action) {
  if (~warpgroup_of(current).alive) {
    fail(Status::fault, "reaches %s in a warpgroup of fewer than 128 threads", instruction);
  }
  meet(~Lanes(0), instruction, site, operands, action);
}

static uint32 in_warp(Lanes lanes, const Thread* thread) {
  return lanes >> thread->number % 128 / 32 * 32;
}

static uint32 alive_lanes(const Thread* thread) {
  return in_warp(warpgroup_of(thread).alive, thread);
}

void warp_barrier(uint32 lanes, Site site) {
  meet_warp(lanes, "__syncwarp", site, nullptr, [](Thread*, uint32) {});
}

void warpgroup_barrier(Site site) {
  meet_warpgroup("setmaxnreg", site, nullptr, [](Thread*, uint32) {});
}

uint64 shuffle(uint32 lanes, uint64 value, int source, Site site) {
  struct Operands {
    uint64 value, result;
    int source;
  } own{value, 0, source};
  meet_warp(lanes, "a shuffle", site, &own, [](Thread* first, uint32 members) {
    auto of = [&](int i) { return static_cast<Operands*>(first[i].operands); };
    for (int i = 0; i < 32; ++i) {
      if (!(members >> i & 1)) continue;
      // What a lane that takes no part gives is undefined.
      of(i)->result = members >> of(i)->source & 1 ? of(of(i)->source)->value : ~0ull;
    }
  });
  return own.result;
}

uint32 ballot(uint32 lanes, bool predicate, Site site) {
  uint32 own = predicate;
  meet_warp(lanes, "a vote", site, &own, [](Thread* first, uint32 members) {
    uint32 votes = 0;
    for (int i = 0; i < 32; ++i) {
      if (members >> i & 1) votes |= read<uint32>(first[i].operands) << i;
    }
    for (int i = 0; i < 32; ++i) {
      if (members >> i & 1) write(first[i].operands, votes);
    }
  });
  return own;
}

// No convergence is promised, and threads here run one at a time.
uint32 active_lanes() { return 1u << lane(); }

static void release(Barrier& barrier, int needed) {
  if (barrier.arrivals < needed) return;
  barrier.last = {barrier.arrivals, barrier.true_predicates};
  barrier.arrivals = barrier.true_predicates = 0;
  wake_all(barrier.waiters);
}

static void join(Barrier& barrier, int weight, int needed, const char* instruction, Site site) {
  barrier.waiters.push_back(current);
  barrier.arrivals += weight;
  release(barrier, needed);
  suspend(instruction, site);
}

static int alive_threads() {
  int alive = 0;
  for (int rank = 0; rank < launch.cluster; ++rank) alive += blocks[rank].alive;
  return alive;
}

Tally block_barrier(bool predicate, Site site) {
  Barrier& barrier = current->block->barriers[0];
  barrier.true_predicates += predicate;
  join(barrier, 1, current->block->alive, "__syncthreads", site);
  return barrier.last;
}

void named_barrier(int number, int threads, bool waits, Site site) {
  if (number < 0 || number > 15 || threads <= 0 || threads % 32) {
    fail(Status::fault, "asks for barrier %d among %d threads: there are 16, for whole warps",
         number, threads);
  }
  // A warp counts as 32 threads, however many are left; its last to go on brings the count.
  meet_warp(~0u, "bar.sync", site, nullptr, [](Thread*, uint32) {});
  const bool last = alive_lanes(current) >> lane() == 1;
  Barrier& barrier = current->block->barriers[number];
  if (waits) return join(barrier, last ? 32 : 0, threads, "bar.sync", site);
  barrier.arrivals += last ? 32 : 0;
  release(barrier, threads);
}

void cluster_barrier(Site site) { join(cluster, 1, alive_threads(), "barrier.cluster", site); }

void leave_barriers() {
  Warpgroup& group = warpgroup_of(current);
  group.alive &= ~(Lanes(1) << current->number % 128);
  Thread* warp = first_of_warp(current);
  for (uint32 lanes = in_warp(group.waiting, current); lanes; lanes &= lanes - 1) {
    Thread* thread = warp + __builtin_ctz(lanes);
    const bool still_waits = group.waiting >> thread->number % 128 & 1;
    if (still_waits && ~thread->partners) complete_meeting(thread);
  }
  if (Barrier& block = current->block->barriers[0]; block.arrivals) {
    release(block, current->block->alive);
  }
  if (cluster.arrivals) release(cluster, alive_threads());
}

void reset_barriers() {
  auto reset = [](Barrier& barrier) {
    barrier.waiters.clear();
    barrier.arrivals = barrier.true_predicates = 0;
  };
  reset(cluster);
  for (int rank = 0; rank < launch.cluster; ++rank) {
    for (Barrier& barrier : blocks[rank].barriers) reset(barrier);
  }
}

}  // namespace emulator
