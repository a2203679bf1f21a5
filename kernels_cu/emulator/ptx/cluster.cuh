// The emulator's twin of ptx/cluster.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

using emulator::cluster_rank;

inline void cluster_barrier(emulator::Site site = {}) { emulator::cluster_barrier(site); }

template <class Element>
Element* in_block(Element* pointer, int rank) {
  return static_cast<Element*>(emulator::in_block(pointer, rank));
}

}  // namespace gemm::ptx
