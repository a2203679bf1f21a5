// The number types and the conversions between them.
#pragma once

#include "common/integers.cuh"
#include "ptx/convert.cuh"

namespace gemm {

struct half {
  uint16 bits;
};
struct bfloat16 {
  uint16 bits;
};
struct e4m3 {
  uint8 bits;
};
// A float of which tensor cores read the top 19 bits.
struct tf32 {
  float value;
};

// Elements that move as one access.
template <class Element, int Count>
struct alignas(sizeof(Element) * Count) Vector {
  Element values[Count];

  __device__ Element& operator[](int index) { return values[index]; }
  __device__ const Element& operator[](int index) const { return values[index]; }
};

// The type that sums of an input type, and its alpha and beta, are kept in.
template <class Input>
using Sum =
    Choose<same<Input, double>, double, Choose<same<Input, int8> || same<Input, int>, int, float>>;

// Exact.
template <class Element>
__device__ __forceinline__ Sum<Element> widen(Element element) {
  if constexpr (same<Element, half>) {
    return ptx::half_to_float(element.bits);
  } else if constexpr (same<Element, bfloat16>) {
    return __uint_as_float(uint32(element.bits) << 16);
  } else if constexpr (same<Element, e4m3>) {
    // Its bits, moved into a half's fields, are the value over 2^8.
    const uint32 sign = element.bits & 0x80, magnitude = element.bits & 0x7f;
    return ptx::half_to_float(magnitude == 0x7f ? 0x7fff : sign << 8 | magnitude << 7) * 256.f;
  } else {
    return element;
  }
}

// Two floats, rounded to nearest even, in one register: `low` is the first in memory.
template <class Element>
__device__ __forceinline__ uint32 narrow_pair(float low, float high) {
  if constexpr (same<Element, half>) {
    return ptx::floats_to_halves(low, high);
  } else {
    return ptx::floats_to_bfloats(low, high);
  }
}

// To an output type, rounding to nearest even.
template <class Element>
__device__ __forceinline__ Element narrow(Sum<Element> value) {
  if constexpr (sizeof(Element) == 2) {
    return Element{uint16(narrow_pair<Element>(value, 0.f))};
  } else {
    return value;
  }
}

}  // namespace gemm
