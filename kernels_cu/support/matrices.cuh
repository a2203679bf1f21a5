// A strided batch of matrices of any number type, as the verifier's kernels see it.
// gemm_cli/measure/matrices.py mirrors it. The type is a run-time value, so each kernel is compiled
// once; the branch on it is uniform and costs little beside the memory traffic.
#pragma once

#include "common/types.cuh"

namespace gemm {

enum class Type : int { fp64, fp32, fp16, bf16, e4m3, int8, int32 };

// `inner` runs along memory.
struct Place {
  int inner, outer, batch;
};

__device__ __forceinline__ double decode(Type type, uint64 bits) {
  if (type == Type::fp64) return __longlong_as_double(bits);
  if (type == Type::fp32) return __uint_as_float(uint32(bits));
  if (type == Type::fp16) return widen(half{uint16(bits)});
  if (type == Type::bf16) return widen(bfloat16{uint16(bits)});
  if (type == Type::e4m3) return widen(e4m3{uint8(bits)});
  return type == Type::int8 ? int8(bits) : int(bits);
}

// Elements move as their bits: conversions would lose what tells one NaN from another.
struct Matrices {
  void* data;
  int64 leading, batch_stride;
  Place extent;
  Type type;
  int element_size;

  __device__ __forceinline__ int64 offset(Place place) const {
    return place.inner + place.outer * leading + place.batch * batch_stride;
  }

  __device__ __forceinline__ uint64 load(Place place) const {
    const int64 at = offset(place);
    if (element_size == 1) return static_cast<const uint8*>(data)[at];
    if (element_size == 2) return static_cast<const uint16*>(data)[at];
    if (element_size == 4) return static_cast<const uint32*>(data)[at];
    return static_cast<const uint64*>(data)[at];
  }

  __device__ __forceinline__ void store(Place place, uint64 bits) const {
    const int64 at = offset(place);
    if (element_size == 1) static_cast<uint8*>(data)[at] = uint8(bits);
    if (element_size == 2) static_cast<uint16*>(data)[at] = uint16(bits);
    if (element_size == 4) static_cast<uint32*>(data)[at] = uint32(bits);
    if (element_size == 8) static_cast<uint64*>(data)[at] = bits;
  }

  // A grid-stride loop in memory order that suits any shape. Place and stride are both numbers of
  // three digits, so a step is an addition with carries, and there is no division in the loop.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    const Place stride = digits(gridDim.x * blockDim.x);
    Place place = digits(blockIdx.x * blockDim.x + threadIdx.x);
    while (place.batch < extent.batch) {
      visit(place);
      place = {place.inner + stride.inner, place.outer + stride.outer, place.batch + stride.batch};
      if (place.inner >= extent.inner) place.inner -= extent.inner, ++place.outer;
      if (place.outer >= extent.outer) place.outer -= extent.outer, ++place.batch;
    }
  }

 private:
  __device__ __forceinline__ Place digits(int index) const {
    const int lines = index / extent.inner;
    return {index % extent.inner, lines % extent.outer, lines / extent.outer};
  }
};

// SplitMix64's finaliser: each bit of the input changes about half of the output's.
__device__ __forceinline__ uint64 scramble(uint64 bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
  return bits ^ bits >> 31;
}

}  // namespace gemm
