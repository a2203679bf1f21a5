// From sums to the values of C: the one functor that every family and the reduction share.
#pragma once

#include "common/logistic.cuh"
#include "common/types.cuh"

namespace gemm {

enum class Activation : int { none, relu, gelu, silu, sigmoid };

template <class Scalar>
struct Epilogue {
  const void* bias;  // one value for each row of C, in C's type; or null
  Scalar alpha, beta;
  Activation activation;

  __device__ __forceinline__ bool only_scales() const {
    return beta == 0 && !bias && activation == Activation::none;
  }
  __device__ __forceinline__ bool changes_nothing() const { return only_scales() && alpha == 1; }
  __device__ __forceinline__ bool is_smooth() const { return activation > Activation::relu; }

  // `old(i)` gives the value in C that values[i] replaces and `bias_of(i)` its bias; each is
  // called in order, and only if needed. The tests stand outside the loops, so an unused feature
  // costs a branch.
  template <int Count, class Old, class Bias>
  __device__ __forceinline__ void operator()(Scalar (&values)[Count], Old old, Bias bias_of) const {
    if (bias) {
      scale(values, values, bias_of);
    } else if (alpha != 1) {
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] *= alpha;
    }
    if (beta != 0) add_old(values, old);
    activate(values);
  }

  // Its steps, for a writer that has work to do between them.

  template <int Count, class Bias>
  __device__ __forceinline__ void scale(Scalar (&values)[Count], const Scalar* sums,
                                        Bias bias_of) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] = alpha * sums[i] + bias_of(i);
  }

  template <int Count, class Old>
  __device__ __forceinline__ void add_old(Scalar (&values)[Count], Old old) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] += beta * old(i);
  }

  template <int Count>
  __device__ __forceinline__ void activate(Scalar (&values)[Count]) const {
    if (activation == Activation::relu) {
#pragma unroll
      for (Scalar& value : values) value = relu(value);
    } else if (is_smooth()) {
      if constexpr (!same<Scalar, int>) activate_smoothly(values);
    }
  }

  // All three are a logistic function of an odd polynomial, times x or times 1. That includes
  // gelu in its tanh form, which cuBLASLt uses too: (1 + tanh(u)) / 2 = 1 / (1 + exp(-2u)).
  template <int Count>
  __device__ __forceinline__ void activate_smoothly(Scalar (&values)[Count]) const {
    constexpr double log2_e = 1.4426950408889634, gelu = 1.5957691216057308 * log2_e;
    constexpr Scalar negligible = -0x1p-100;  // 0 would make an infinite x NaN
    const bool is_gelu = activation == Activation::gelu;
    const Scalar linear = is_gelu ? Scalar(-gelu) : Scalar(-log2_e);
    const Scalar cubic = is_gelu ? Scalar(-gelu * 0.044715) : negligible;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const Scalar x = values[i], exponent = x * (linear + cubic * x * x);
      const Scalar factor = activation == Activation::sigmoid ? Scalar(1) : x;
      values[i] = factor * logistic(exponent);
    }
  }

 private:
  __device__ __forceinline__ static Scalar relu(Scalar value) {
    if constexpr (same<Scalar, float>) return ptx::larger_or_nan(value, 0);
    return value < 0 ? 0 : value;
  }
};

}  // namespace gemm
