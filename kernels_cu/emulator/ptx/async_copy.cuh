// The emulator's twin of ptx/async_copy.cuh.
#pragma once

#include "common/integers.cuh"
#include "ptx/shared.cuh"

namespace gemm::ptx {

inline void copy_async_part(void* destination, const void* source, int valid_bytes) {
  emulator::copy_async(destination, source, 4, valid_bytes);
}

template <int Bytes>
void copy_async_if(void* destination, const void* source, bool is_valid) {
  emulator::copy_async(destination, source, Bytes, is_valid ? Bytes : 0);
}

using emulator::commit_copies;

template <int Pending>
void wait_for_copies() {
  emulator::wait_for_copies(Pending);
}

}  // namespace gemm::ptx
