// Holds a panel of C against the FP64 reference. gemm_cli/measure/reference.py mirrors the
// structures. The epilogue is written out again here, from its definition, so that a fault in
// common/epilogue.cuh cannot hide behind itself.
#include "common/epilogue.cuh"
#include "support/source.cuh"
#include "support/tally.cuh"

namespace gemm {

// An element's error may be the sum of each of these times the quantity that it is named after.
struct Bound {
  double magnitude;  // |A| |B|
  double product;    // |A B|
  double initial;    // |C| before the launch
  double bias;
  double argument;  // of the activation
  double result;
  double one;
};

struct Comparison {
  Matrices c, bias;         // whole; the bias's data is null without one
  Matrices product;         // a panel, in C's major
  const double* magnitude;  // in the product's layout, or null where the bound has no use for it
  Place origin;             // of the panel in C
  Source initial;
  uint64 filler;  // what C held instead, if beta is 0
  double alpha, beta;
  Activation activation;
  int replaces_product;  // with the expected values
  Bound bound;
};

struct Differences {
  Tally wrong;
  uint64 not_numbers, untouched, zeros;  // among the wrong
  uint64 error;                          // a double's bits, which sort as it does
};

__device__ __forceinline__ double activate(Activation activation, double x) {
  if (activation == Activation::none) return x;
  if (activation == Activation::relu) return x > 0 ? x : 0;
  if (activation == Activation::gelu) {
    return x / 2 * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
  }
  return (activation == Activation::silu ? x : 1) / (1 + exp(-x));
}

__global__ void compare(Comparison given, Differences* total) {
  const Type type = given.c.type;
  double* const products = static_cast<double*>(given.product.data);
  Differences found = {};
  double error = 0;
  given.product.for_each([&](Place in_panel) {
    const Place place = {given.origin.inner + in_panel.inner, given.origin.outer + in_panel.outer,
                         given.origin.batch + in_panel.batch};
    const int64 at = given.product.offset(in_panel);
    const double product = products[at], magnitude = given.magnitude ? given.magnitude[at] : 0;
    const uint64 bits = given.c.load(place);
    const uint64 old_bits = given.beta != 0 ? given.initial.draw(type, place) : given.filler;
    const double initial = given.beta != 0 ? decode(type, old_bits) : 0;
    const double bias = given.bias.data ? decode(type, given.bias.load({place.inner, 0, 0})) : 0;

    const double argument = given.alpha * product + given.beta * initial + bias;
    const double expected = activate(given.activation, argument), actual = decode(type, bits);
    if (given.replaces_product) products[at] = expected;

    const Bound& bound = given.bound;
    const double difference = fabs(actual - expected);
    const double limit = bound.magnitude * magnitude + bound.product * fabs(product) +
                         bound.initial * fabs(initial) + bound.bias * fabs(bias) +
                         bound.argument * fabs(argument) + bound.result * fabs(expected) +
                         bound.one;
    if (!(difference <= limit)) {  // so that NaN is wrong
      found.wrong.add(place, given.c.offset(place));
      found.not_numbers += actual != actual;
      found.untouched += bits == old_bits;
      found.zeros += actual == 0;
    }

    // A sigmoid is near 1/2, and is rounded as such, however small its argument is.
    const double scale = fabs(given.alpha) * magnitude + fabs(given.beta * initial) + fabs(bias) +
                         (given.activation == Activation::sigmoid ? expected : 0);
    if (difference > error * scale) error = difference / scale;
  });

  found.wrong.merge_into(&total->wrong);
  if (found.not_numbers) atomicAdd(&total->not_numbers, found.not_numbers);
  if (found.untouched) atomicAdd(&total->untouched, found.untouched);
  if (found.zeros) atomicAdd(&total->zeros, found.zeros);
  found.error = __double_as_longlong(error);
  for (int lanes = 16; lanes; lanes /= 2) {
    const uint64 other = __shfl_xor_sync(~0u, found.error, lanes);
    if (other > found.error) found.error = other;
  }
  if (threadIdx.x % 32 == 0 && found.error) atomicMax(&total->error, found.error);
}

}  // namespace gemm
