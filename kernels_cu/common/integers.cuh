// Fixed-width integers and index arithmetic. NVRTC has no standard library.
#pragma once

namespace gemm {

using int8 = signed char;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using int64 = long long;
using uint64 = unsigned long long;

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

template <bool First, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool First, class A, class B>
using Choose = typename Choice<First, A, B>::Type;

// A value's bits, in whole registers.
template <class Value>
using Bits = Choose<(sizeof(Value) > 4), uint64, uint32>;

template <class Value>
__device__ __forceinline__ Value from_bits(Bits<Value> bits) {
  Value value;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

// A number as a type, to hand a compile-time value to a lambda.
template <int Value>
struct Constant {
  static constexpr int value = Value;
};

// Compiles `body` for both values of a flag, or for just the one that the flag is `Known` to have.
template <bool Known = false, bool Value = false, class Body>
__device__ __forceinline__ void specialise(bool flag, Body body) {
  if constexpr (Known) {
    body(Constant<Value>{});
  } else {
    flag ? body(Constant<1>{}) : body(Constant<0>{});
  }
}

__host__ __device__ constexpr int smaller(int a, int b) { return a < b ? a : b; }
__host__ __device__ constexpr int larger(int a, int b) { return a > b ? a : b; }
__host__ __device__ constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }

// Division of numbers under 2^31 by a multiplication that the host has worked out. A real
// division costs some thirty dependent instructions, which shows in a five-microsecond kernel.
struct Divisor {
  int value;
  uint32 multiplier;
  uint32 shift;

  __device__ int quotient(int number) const { return uint64(uint32(number)) * multiplier >> shift; }
  __device__ int remainder(int number) const { return number - quotient(number) * value; }
};

}  // namespace gemm
