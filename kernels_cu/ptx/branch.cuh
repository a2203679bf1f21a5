// Branches that the compiler must keep. It holds no instruction, so it has no twin.
#pragma once

namespace gemm::ptx {

// Registers cannot be indexed by a variable, so a rolled loop searches for the constant that equals
// its index.
template <int End, int First = 0, class Body>
__device__ __forceinline__ void with_constant(int index, Body body) {
  constexpr int middle = (First + End) / 2;
  if constexpr (middle == First) {
    body(First);
    asm volatile("" ::"n"(First));  // or every body would run, and its results be selected
  } else {
    index < middle ? with_constant<middle, First>(index, body)
                   : with_constant<End, middle>(index, body);
  }
}

}  // namespace gemm::ptx
