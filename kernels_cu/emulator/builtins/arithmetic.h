// CUDA's mathematical functions. <math.h> would take longer to compile than most kernels do, so
// these declarations stand in for it, in forms that do not clash if a file includes it too.
#pragma once

#include "runtime.h"

namespace emulator {

template <class Value, class Result = Value>
struct OnlyFloat {};
template <class Result>
struct OnlyFloat<float, Result> {
  using Type = Result;
};
template <class Value>
using Float = typename OnlyFloat<Value>::Type;

}  // namespace emulator

// clang-format off
#define EMULATOR_UNARY(name)                                                            \
  extern "C" double name(double) noexcept;                                              \
  extern "C" float name##f(float) noexcept;                                             \
  template <class Value> emulator::Float<Value> name(Value x) { return name##f(x); }
#define EMULATOR_BINARY(name)                                                           \
  extern "C" double name(double, double) noexcept;                                      \
  extern "C" float name##f(float, float) noexcept;                                      \
  template <class Value> emulator::Float<Value> name(Value x, Value y) { return name##f(x, y); }

#pragma GCC visibility push(default)
EMULATOR_UNARY(fabs) EMULATOR_UNARY(sqrt) EMULATOR_UNARY(cbrt) EMULATOR_UNARY(erf)
EMULATOR_UNARY(erfc) EMULATOR_UNARY(exp) EMULATOR_UNARY(exp2) EMULATOR_UNARY(exp10)
EMULATOR_UNARY(expm1) EMULATOR_UNARY(log) EMULATOR_UNARY(log2) EMULATOR_UNARY(log10)
EMULATOR_UNARY(log1p) EMULATOR_UNARY(sin) EMULATOR_UNARY(cos) EMULATOR_UNARY(tan)
EMULATOR_UNARY(asin) EMULATOR_UNARY(acos) EMULATOR_UNARY(atan) EMULATOR_UNARY(sinh)
EMULATOR_UNARY(cosh) EMULATOR_UNARY(tanh) EMULATOR_UNARY(floor) EMULATOR_UNARY(ceil)
EMULATOR_UNARY(trunc) EMULATOR_UNARY(round) EMULATOR_UNARY(rint) EMULATOR_UNARY(nearbyint)
EMULATOR_BINARY(pow) EMULATOR_BINARY(fmin) EMULATOR_BINARY(fmax) EMULATOR_BINARY(fmod)
EMULATOR_BINARY(atan2) EMULATOR_BINARY(hypot) EMULATOR_BINARY(copysign) EMULATOR_BINARY(nextafter)

extern "C" {
double fma(double, double, double) noexcept;  float fmaf(float, float, float) noexcept;
double ldexp(double, int) noexcept;           float ldexpf(float, int) noexcept;
double scalbn(double, int) noexcept;          float scalbnf(float, int) noexcept;
double frexp(double, int*) noexcept;          float frexpf(float, int*) noexcept;
int ilogb(double) noexcept;                   int ilogbf(float) noexcept;
double nan(const char*) noexcept;             float nanf(const char*) noexcept;
int abs(int) noexcept;                        long long llabs(long long) noexcept;
}
#pragma GCC visibility pop

template <class Value> emulator::Float<Value> fma(Value a, Value b, Value c) { return fmaf(a, b, c); }
template <class Value> auto abs(Value x) -> decltype(+x) { return x <= 0 ? 0 - x : x; }

// The defaulted tail loses to <math.h>'s overloads where both are in sight.
template <class Value, class... None> bool isnan(Value x, None...) { return x != x; }
template <class Value, class... None> bool isinf(Value x, None...) { return __builtin_isinf(x); }
template <class Value, class... None> bool isfinite(Value x, None...) { return __builtin_isfinite(x); }
template <class Value, class... None> bool signbit(Value x, None...) { return __builtin_signbit(x); }

// As fmin and fmax, these prefer a number to NaN.
template <class A, class B> constexpr auto min(A a, B b) -> decltype(a + b) { return b < a || a != a ? b : a; }
template <class A, class B> constexpr auto max(A a, B b) -> decltype(a + b) { return b > a || a != a ? b : a; }

inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline float __saturatef(float x) { return x > 0 ? min(x, 1.f) : 0; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }

// The C library keeps these names for itself.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __powf powf
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __fsqrt_rn sqrtf

// These are never fused with a neighbouring operation.
#define EMULATOR_ROUNDED(name, operation)                                                         \
  inline float __f##name##_rn(float a, float b) { volatile float c = a operation b; return c; }   \
  inline double __d##name##_rn(double a, double b) { volatile double c = a operation b; return c; }
EMULATOR_ROUNDED(add, +) EMULATOR_ROUNDED(sub, -) EMULATOR_ROUNDED(mul, *) EMULATOR_ROUNDED(div, /)

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(emulator::uint64(high) << 32 | unsigned(low));
}

inline int __double2int_rz(double x) { return x != x ? 0 : max(min(x, 0x1p31 - 1), -0x1p31); }
inline int __double2int_rn(double x) { return __double2int_rz(rint(x)); }
inline int __float2int_rz(float x) { return __double2int_rz(x); }
inline int __float2int_rn(float x) { return __double2int_rn(x); }
inline int __float2int_rd(float x) { return __double2int_rz(floorf(x)); }
inline int __float2int_ru(float x) { return __double2int_rz(ceilf(x)); }
inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline float __double2float_rn(double x) { return x; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return emulator::uint64(a) * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
// clang-format on

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (emulator::uint64(high) << 32 | low) >> shift % 32;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (emulator::uint64(high) << 32 | low) << shift % 32 >> 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const emulator::uint64 bytes = emulator::uint64(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
