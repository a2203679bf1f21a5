// Comes before a user's kernel: the device side of the standard headers, which NVRTC lacks.
#pragma once

#include "user/signature.cuh"

#ifdef __CUDACC_RTC__

#define GEMM_STANDARD_HEADER(name) <cuda/std/name>

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using intptr_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
using uintptr_t = unsigned long long;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffff

namespace cuda::std {}

namespace std {
using namespace cuda::std;
using ::abs, ::ceil, ::exp, ::fabs, ::floor, ::fma, ::fmaf, ::isinf, ::isnan, ::sqrt, ::tanh;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::ptrdiff_t, ::size_t;
using ::memcpy, ::memset, ::printf;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t;

template <class Value>
constexpr const Value& min(const Value& left, const Value& right) {
  return right < left ? right : left;
}
template <class Value>
constexpr const Value& max(const Value& left, const Value& right) {
  return left < right ? right : left;
}
}  // namespace std

#else  // a host compiler has the real ones

#define GEMM_STANDARD_HEADER(name) <name>

#include <sys/types.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

#endif
