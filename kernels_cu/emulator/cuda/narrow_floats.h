// What half, bfloat16 and fp8 have in common. Each operation is done in fp32 and rounded once.
#pragma once

#include "runtime.h"

namespace emulator {

template <Type Format, class Bits>
struct Narrow {
  Bits __x;

  Narrow() = default;
  template <class Number>
  Narrow(Number value, decltype(double(value))* = nullptr) : __x(narrow(Format, double(value))) {}
  operator float() const { return widen(Format, __x); }

  Narrow operator-() const { return -float(*this); }
};

template <class Value>
struct alignas(2 * sizeof(Value)) Pair {
  Value x, y;
};

}  // namespace emulator

// clang-format off
#define EMULATOR_OPERATOR(One, Two, name, symbol)                                               \
  inline One operator symbol(One a, One b) { return float(a) symbol float(b); }                 \
  inline Two operator symbol(Two a, Two b) { return {a.x symbol b.x, a.y symbol b.y}; }         \
  inline One& operator symbol##=(One& a, One b) { return a = a symbol b; }                      \
  inline Two& operator symbol##=(Two& a, Two b) { return a = a symbol b; }                      \
  inline One __h##name(One a, One b) { return a symbol b; }                                     \
  inline Two __h##name##2(Two a, Two b) { return a symbol b; }

#define EMULATOR_16_BITS(One, Two, word)                                                        \
  EMULATOR_OPERATOR(One, Two, add, +) EMULATOR_OPERATOR(One, Two, sub, -)                       \
  EMULATOR_OPERATOR(One, Two, mul, *) EMULATOR_OPERATOR(One, Two, div, /)                       \
  inline One __hfma(One a, One b, One c) { return double(a) * double(b) + double(c); }          \
  inline Two __hfma2(Two a, Two b, Two c) {                                                     \
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};                                      \
  }                                                                                             \
  inline One __hneg(One a) { return -a; }                                                       \
  inline One __hmax(One a, One b) { return fmaxf(a, b); }                                       \
  inline One __hmin(One a, One b) { return fminf(a, b); }                                       \
  inline float __##word##2float(One a) { return a; }                                            \
  inline One __float2##word(float a) { return a; }                                              \
  inline One __float2##word##_rn(float a) { return a; }                                         \
  inline One __double2##word(double a) { return a; }                                            \
  inline One __int2##word##_rn(int a) { return a; }                                             \
  inline Two make_##word##2(One x, One y) { return {x, y}; }                                    \
  inline Two __halves2##word##2(One x, One y) { return {x, y}; }                                \
  inline Two __##word##2##word##2(One a) { return {a, a}; }                                     \
  inline Two __float2##word##2_rn(float a) { return {a, a}; }                                   \
  inline Two __floats2##word##2_rn(float x, float y) { return {x, y}; }                         \
  inline Two __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                             \
  inline float2 __##word##22float2(Two a) { return {a.x, a.y}; }                                \
  inline One __low2##word(Two a) { return a.x; }                                                \
  inline One __high2##word(Two a) { return a.y; }                                               \
  inline float __low2float(Two a) { return a.x; }                                               \
  inline float __high2float(Two a) { return a.y; }                                              \
  inline unsigned short __##word##_as_ushort(One a) { return a.__x; }                           \
  inline One __ushort_as_##word(unsigned short bits) { return __builtin_bit_cast(One, bits); }
// clang-format on
