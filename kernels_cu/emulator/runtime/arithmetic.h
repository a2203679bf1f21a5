// What tensor cores compute, whatever the instruction and its layout.
#pragma once

#include "state.h"

namespace emulator {

inline int size_of(Type type) {
  if (type == Type::f64) return 8;
  if (type == Type::f16 || type == Type::bf16) return 2;
  return type == Type::tf32 || type == Type::f32 || type == Type::s32 ? 4 : 1;
}

// Elements of `type` that follow one another, to every `stride`th double.
inline void decode(Type type, const void* elements, int count, double* values, int stride = 1) {
  const char* bytes = static_cast<const char*>(elements);
  auto each = [&](auto word, auto convert) {
    for (int i = 0; i < count; ++i) {
      values[i * stride] = convert(read<decltype(word)>(bytes + i * sizeof word));
    }
  };
  auto exactly = [](auto value) { return value; };
  auto widened = [&](uint32 bits) { return widen(type, bits); };
  if (type == Type::f64) return each(double(), exactly);
  if (type == Type::s32) return each(int(), exactly);
  if (size_of(type) == 4) return each(uint32(), widened);
  size_of(type) == 2 ? each(uint16_t(), widened) : each(uint8_t(), widened);
}

// sums (m x n) += a (m x k) * b (k x n), all row-major. But for fp64, the products are exact.
inline void multiply(Type input, int m, int n, int k, const double* a, const double* b,
                     double* sums) {
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; column += 8) {
      double run[8];
      memcpy(run, sums + row * n + column, sizeof run);
      for (int i = 0; i < k; ++i) {
        const double left = a[row * k + i], *right = b + i * n + column;
        if (input == Type::f64) {
          for (int j = 0; j < 8; ++j) run[j] = __builtin_fma(left, right[j], run[j]);
        } else {
#pragma GCC unroll 8
          for (int j = 0; j < 8; ++j) run[j] += left * right[j];
        }
      }
      memcpy(sums + row * n + column, run, sizeof run);
    }
  }
}

// An instruction's sum as it is left in an accumulator: whole numbers wrap; fp32 is truncated.
inline void encode(Type output, double sum, void* element, int fraction_bits = 23) {
  if (output == Type::f64) return write(element, sum);
  if (output == Type::s32) return write(element, uint32(int64_t(sum)));
  if (output == Type::f16) return write(element, uint16_t(narrow(Type::f16, sum)));
  write(&sum, read<uint64>(&sum) & ~0ull << (52 - fraction_bits));
  write(element, float(sum));
}

inline Type accumulator_of(Type input) {
  return input == Type::f64 ? input : input == Type::s8 ? Type::s32 : Type::f32;
}

// In mma.sync and wgmma, the row and column of a thread's i-th sum, and the row and column of
// its i-th word of A.
inline int sum_row(int thread, int i) { return thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8; }
inline int sum_column(int thread, int i) { return i / 4 * 8 + thread % 4 * 2 + i % 2; }
inline int word_row(int thread, int i) { return thread / 32 * 16 + thread % 32 / 4 + i % 2 * 8; }
inline int word_column(int thread, int i) { return thread % 4 + i / 2 * 4; }

}  // namespace emulator
