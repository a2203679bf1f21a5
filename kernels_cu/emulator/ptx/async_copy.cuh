// The emulator's twin of ptx/async_copy.cuh.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

template <int Bytes>
void copy_async(void* destination, const void* source, int valid_bytes) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16, "cp.async copies 4, 8 or 16 bytes");
  emulator::copy_async(destination, source, Bytes, valid_bytes);
}

using emulator::commit_copies;

template <int Pending>
void wait_for_copies() {
  emulator::wait_for_copies(Pending);
}

}  // namespace gemm::ptx
