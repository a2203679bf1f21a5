// Barriers in shared memory. A phase ends when no arrival and no byte is pending.
#include "state.h"

namespace emulator {

struct Mbarrier {
  static constexpr int initialized = 2;  // neither zeros nor poison
  static constexpr int limit = (1 << 20) - 1;

  uint64 expected : 20, pending : 20, phase : 1, mark : 2;
  long long bytes : 21;  // below zero while copies are ahead of the arrival that expects them
};
static_assert(sizeof(Mbarrier) == 8);

static std::vector<Thread*> mbarrier_waiters;

static Mbarrier load_mbarrier(const void* address) {
  check_shared(address, 8, 8, "an mbarrier instruction");
  const auto barrier = read<Mbarrier>(address);
  if (barrier.mark != Mbarrier::initialized) {
    fail(Status::fault, "uses an mbarrier that is not initialized, or was overwritten");
  }
  return barrier;
}

// True if that woke a thread.
static bool update(void* address, int arrivals, int bytes) {
  Mbarrier barrier = load_mbarrier(address);
  if (arrivals > int(barrier.pending)) {
    fail(Status::fault, "arrives at an mbarrier whose phase has had all of its %d arrivals",
         int(barrier.expected));
  }
  if (__builtin_llabs(barrier.bytes + bytes) > Mbarrier::limit) {
    fail(Status::fault, "takes an mbarrier's count of bytes past %d", Mbarrier::limit);
  }
  barrier.pending -= arrivals;
  barrier.bytes += bytes;
  const bool completes = !barrier.pending && !barrier.bytes;
  if (completes) barrier.pending = barrier.expected, barrier.phase ^= 1;
  write(address, barrier);
  if (!completes) return false;

  std::vector<Thread*> woken, others;
  for (Thread* thread : mbarrier_waiters) {
    (thread->mbarrier == address ? woken : others).push_back(thread);
  }
  mbarrier_waiters.swap(others);
  const bool any = !woken.empty();
  wake_all(woken);
  return any;
}

void initialize_mbarrier(void* address, int arrivals) {
  check_shared(address, 8, 8, "mbarrier.init");
  if (arrivals < 1 || arrivals > Mbarrier::limit) {
    fail(Status::fault, "initializes an mbarrier for %d arrivals", arrivals);
  }
  write(address, Mbarrier{uint64(arrivals), uint64(arrivals), 0, Mbarrier::initialized, 0});
}

// Whoever waited goes first, so a buffer that is released too early is overwritten in time to show.
void arrive(void* address, int expected_bytes) {
  if (update(address, 1, expected_bytes)) yield_to_woken();
}

void deliver(void* address, int bytes) { update(address, 0, -bytes); }

void wait(void* address, int parity, Site site) {
  if (parity != 0 && parity != 1) fail(Status::fault, "waits for a parity of %d", parity);
  if (shared_address(address) / window_pitch != Size(cluster_rank())) {
    fail(Status::fault, "waits on an mbarrier outside its own block's shared memory");
  }
  if (load_mbarrier(address).phase != parity) return;
  current->mbarrier = address;
  mbarrier_waiters.push_back(current);
  suspend("mbarrier.try_wait", site);
  current->mbarrier = nullptr;
}

bool is_awaited(const void* address) {
  for (const Thread* thread : mbarrier_waiters) {
    if (thread->mbarrier == address) return true;
  }
  return false;
}

void describe_mbarrier(const void* address, char* text, Size size) {
  const auto barrier = read<Mbarrier>(address);
  snprintf(text, size,
           " for parity %d of the mbarrier at shared byte %d, which lacks %d of %d arrivals and "
           "%d bytes",
           int(barrier.phase), int(shared_address(address) % window_pitch - window_reserve),
           int(barrier.pending), int(barrier.expected), int(barrier.bytes));
}

void reset_mbarriers() { mbarrier_waiters.clear(); }

}  // namespace emulator
