// One-thread kernels that wait. gemm_cli/measure/gate.py mirrors Signals.
#include "ptx/clock.cuh"

namespace gemm {

// In host memory that the GPU can reach. Gates are numbered from 1 in the order of their launches.
struct Signals {
  uint64 opened;   // by the host: the last gate that may be passed
  uint64 passed;   // the last gate that has ended
  uint64 expired;  // the last gate that gave up waiting
  uint64 longest_pause;
};

// Holds the stream until the host has queued a whole sample, so that none of the host's delays
// falls between the sample's events. It gives up in the end, since the host may be waiting for it.
__global__ void gate(volatile Signals* signals, uint64 patience) {
  const uint64 number = signals->passed + 1, start = ptx::nanoseconds();
  while (signals->opened < number) {
    if (ptx::nanoseconds() - start > patience) {
      signals->expired = number;
      break;
    }
  }
  signals->passed = number;
}

// Processes take turns on a GPU, so a jump of the clock means that another one was running.
__global__ void watch(volatile Signals* signals, uint64 duration) {
  const uint64 start = ptx::nanoseconds();
  int64 longest = 0;
  for (uint64 before = start; before - start < duration;) {
    const uint64 now = ptx::nanoseconds();
    if (int64(now - before) > longest) longest = now - before;
    before = now;
  }
  signals->longest_pause = longest;
}

}  // namespace gemm

// Shows in a trace where a timed call begins or ends.
extern "C" __global__ void gemm_lap_mark() {}
