// The emulator's twin of ptx/load.cuh.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

inline void prefetch_line(const void*) {}

template <class Value>
Bits<Value> load_if(bool exists, const Value* address) {
  if (!exists) return 0;
  const Value value = *address;
  Bits<Value> bits = 0;
  memcpy(&bits, &value, sizeof(value));
  return bits;
}

}  // namespace gemm::ptx
