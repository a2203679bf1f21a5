// Random operands. An element is a pure function of a key and its place, whatever the layout, so
// C's first values can be drawn again instead of kept. gemm_cli/measure/data.py mirrors Source.
//
// Logarithm, sine and exponential are short series in correctly rounded operations: a GPU's and a
// host's library functions differ in the last place, and these give the same bits on both.
#pragma once

#include "support/matrices.cuh"

namespace gemm {

__device__ __forceinline__ float natural_logarithm(float number) {
  const int bits = __float_as_uint(number), exponent = (bits - 0x3f3504f3) >> 23;
  const float mantissa = __uint_as_float(bits - exponent * (1 << 23));  // from 1/√2 to √2
  const float ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
  const float series = fmaf(fmaf(fmaf(2.f / 7, square, 2.f / 5), square, 2.f / 3), square, 2.f);
  return fmaf(float(exponent), 0.69314718f, ratio * series);
}

// For angles within ±π/2.
__device__ __forceinline__ float sine(float angle) {
  const float square = angle * angle;
  float series = fmaf(1.f / 362880, square, -1.f / 5040);
  series = fmaf(fmaf(series, square, 1.f / 120), square, -1.f / 6);
  return angle * fmaf(series, square, 1.f);
}

// exp(factor * number)
__device__ __forceinline__ float exponential(float factor, float number) {
  const int power = int(factor * 1.44269504f * number);
  const float rest = fmaf(factor, number, power * -0.69314718f);
  float series = fmaf(fmaf(1.f / 120, rest, 1.f / 24), rest, 1.f / 6);
  series = fmaf(fmaf(fmaf(series, rest, 0.5f), rest, 1.f), rest, 1.f);
  return series * __uint_as_float(uint32(power + 127) << 23);
}

// By Box and Muller's transform. 24 bits of radius keep it within ±5.8.
__device__ __forceinline__ float standard_normal(uint64 random) {
  const float radius = sqrtf(-2 * natural_logarithm(float(int(random >> 40) + 1) * 0x1p-24f));
  return radius * sine(float(int(random) | 1) * (1.57079633f * 0x1p-31f));
}

// To the nearest value of the type, or towards zero for integers. The 8-bit types saturate.
__device__ __forceinline__ uint64 encode(Type type, float value) {
  if (type == Type::fp64) return __double_as_longlong(double(value));
  if (type == Type::fp32) return __float_as_uint(value);
  if (type == Type::fp16) return narrow<half>(value).bits;
  if (type == Type::bf16) return narrow<bfloat16>(value).bits;
  if (type == Type::int32) return uint32(int(value));
  if (type == Type::int8) return uint8(int(fminf(fmaxf(value, -127.f), 127.f)));
  const uint32 bits = narrow<half>(fminf(fabsf(value), 448.f) / 256).bits;  // see widen
  return (value < 0 ? 0x80 : 0) | (bits + 0x40) >> 7;
}

// Which elements are non-zero. Counted from the far end of k, so that its tail always takes part,
// runs of `run` positions go to `period` lines in turn; only every `thinning`-th position is used.
struct Stagger {
  int last, run, period, thinning;

  __device__ __forceinline__ bool includes(uint32 line, uint32 position) const {
    if (period == 1 && thinning == 1) return true;
    const uint32 distance = last - position;
    return distance / run % period == line % period && distance % thinning == 0;
  }
};

struct Source {
  uint64 key;
  float scale;
  float spread;       // a normal number is multiplied by exp(spread * another)
  int lowest, count;  // magnitudes are these whole numbers; normal ones if there are none
  int is_signed;
  int is_whole;  // if not, fp64's last 29 bits are random too
  Stagger stagger;
  int lines_are_inner;  // a line is a row of op(A) or C, or a column of op(B)

  __device__ __forceinline__ uint64 draw(Type type, Place place) const {
    const uint32 line = lines_are_inner ? place.inner : place.outer;
    const uint32 position = lines_are_inner ? place.outer : place.inner;
    if (!stagger.includes(line, position)) return 0;
    const uint64 random =
        scramble(key + line * 0x9e3779b97f4a7c15ull + position * 0xd1342543de82ef95ull +
                 uint32(place.batch) * 0xaf251af3b0f025b5ull);
    float value;
    if (count) {
      const int magnitude = lowest + int((random >> 32) * uint32(count) >> 32);
      value = float(is_signed && (random & 1) ? -magnitude : magnitude);
    } else {
      value = standard_normal(random);
      if (spread != 0) value *= exponential(spread, standard_normal(scramble(random)));
    }
    const uint64 bits = encode(type, value * scale);
    return type == Type::fp64 && !is_whole && value != 0 ? bits | scramble(~random) >> 35 : bits;
  }
};

}  // namespace gemm
