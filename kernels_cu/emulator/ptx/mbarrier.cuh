// The emulator's twin of ptx/mbarrier.cuh.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

struct Barrier {
  uint64 state;
};

inline void initialize(Barrier* barrier, int arrivals) {
  emulator::initialize_mbarrier(barrier, arrivals);
}

inline void fence_initialization() {}

inline void arrive(Barrier* barrier) { emulator::arrive(barrier, 0); }

inline void arrive_in_block(Barrier* barrier, int rank) {
  emulator::arrive(emulator::in_block(barrier, rank), 0);
}

inline void arrive_expecting(Barrier* barrier, int bytes) { emulator::arrive(barrier, bytes); }

inline void wait(Barrier* barrier, int parity, emulator::Site site = {}) {
  emulator::wait(barrier, parity, site);
}

}  // namespace gemm::ptx
