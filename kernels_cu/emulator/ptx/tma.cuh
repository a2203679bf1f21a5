// The emulator's twin of ptx/tma.cuh.
#pragma once

#include "common/integers.cuh"
#include "ptx/mbarrier.cuh"

namespace gemm::ptx {

struct alignas(64) TensorMap {
  uint64 opaque[16];
};

inline bool is_elected() { return emulator::lane() == 0; }

inline void prefetch(const TensorMap*) {}

inline void prefetch_box(const TensorMap*, int, int, int) {}

inline void load_box(void* destination, const TensorMap* map, int inner, int outer, int batch,
                     Barrier* barrier) {
  emulator::load_box(destination, map, inner, outer, batch, barrier);
}

inline void multicast_box(void* destination, const TensorMap* map, int inner, int outer, int batch,
                          Barrier* barrier, uint16 blocks) {
  emulator::multicast_box(destination, map, inner, outer, batch, barrier, blocks);
}

inline void load_bytes(void* destination, const void* source, int bytes, Barrier* barrier) {
  emulator::load_bytes(destination, source, bytes, barrier);
}

inline void store_box(const TensorMap* map, int inner, int outer, int batch, const void* source) {
  emulator::store_box(map, inner, outer, batch, source);
}

using emulator::commit_stores;

template <int Pending>
void wait_for_stores() {
  emulator::wait_for_stores(Pending);
}

inline void fence_async_proxy() {}

}  // namespace gemm::ptx
