// Loads from global memory.
#pragma once

#include "common/integers.cuh"

namespace gemm::ptx {

// From memory to L2.
__device__ __forceinline__ void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Its bits, or else zeros. In C++ each would be a branch, and hundreds of those compile slowly.
template <class Value>
__device__ __forceinline__ Bits<Value> load_if(bool exists, const Value* address) {
  Bits<Value> bits = 0;
#define GEMM_LOAD(type, bind)                                                            \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global." type " %0, [%1]; }" \
               : bind(bits)                                                              \
               : "l"(address), "r"(int(exists)))
  if constexpr (sizeof(Value) == 1) {
    GEMM_LOAD("u8", "+r");
  } else if constexpr (sizeof(Value) == 2) {
    GEMM_LOAD("u16", "+r");
  } else if constexpr (sizeof(Value) == 4) {
    GEMM_LOAD("u32", "+r");
  } else {
    GEMM_LOAD("u64", "+l");
  }
#undef GEMM_LOAD
  return bits;
}

}  // namespace gemm::ptx
