// Conversions to and from the narrow floating-point types.
#include "state.h"

namespace emulator {

static double power_of_two(int exponent) {
  const uint64 bits = uint64(exponent + 1023) << 52;
  return read<double>(&bits);
}

template <int ExponentBits, int FractionBits, bool Saturates, bool HasInfinity = true>
struct Format {
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1, dropped = 52 - FractionBits;
  static constexpr uint32 sign = 1u << (ExponentBits + FractionBits), nan = sign - 1;
  static constexpr uint32 overflow = HasInfinity ? sign - (1 << FractionBits) : nan;

  static double decode(uint32 bits) {
    const uint32 magnitude = bits & nan;
    double value;
    if (magnitude >= overflow) {
      value = HasInfinity && magnitude == overflow ? __builtin_inf() : __builtin_nan("");
    } else if (magnitude >> FractionBits) {
      write(&value, (uint64(magnitude) << dropped) + (uint64(1023 - bias) << 52));
    } else {
      value = magnitude * power_of_two(1 - bias - FractionBits);
    }
    return bits & sign ? -value : value;
  }

  static uint32 encode(double value) {
    if (value != value) return nan;
    const double magnitude = __builtin_fabs(value);
    uint64 code;
    if (magnitude < power_of_two(1 - bias)) {
      // The sum's last place is the smallest subnormal number, so the addition does the rounding.
      const double sum = magnitude + power_of_two(1 - bias + dropped);
      code = uint32(read<uint64>(&sum));
    } else {
      const uint64 bits = read<uint64>(&magnitude) - (uint64(1023 - bias) << 52);
      code = (bits + (1ull << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    }
    if (code >= overflow) code = Saturates ? overflow - 1 : overflow;
    return code | (read<uint64>(&value) >> 63) * sign;
  }
};

using Half = Format<5, 10, false>;
using Bfloat = Format<8, 7, false>;
using Tf32 = Format<8, 10, false>;
using E4m3 = Format<4, 3, true, false>;
using E5m2 = Format<5, 2, true>;

// Real data mixes signs and zeros at random, which a table takes better than branches do.
static const struct HalfTable {
  float values[1 << 16];
  HalfTable() {
    for (uint32 bits = 0; bits < 1 << 16; ++bits) values[bits] = Half::decode(bits);
  }
} halves;

float widen(Type type, uint32 bits) {
  switch (type) {
    case Type::f16:
      return halves.values[bits & 0xffff];
    case Type::e4m3:
      return E4m3::decode(bits);
    case Type::e5m2:
      return E5m2::decode(bits);
    case Type::s8:
      return int8_t(bits);
    case Type::u8:
      return uint8_t(bits);
    case Type::bf16:
      bits <<= 16;
      break;
    case Type::tf32:
      bits &= ~0x1fffu;
      break;
    default:
      break;
  }
  return read<float>(&bits);
}

uint32 narrow(Type type, double value) {
  switch (type) {
    case Type::f16:
      return Half::encode(value);
    case Type::bf16:
      return Bfloat::encode(value);
    case Type::tf32:
      return Tf32::encode(value) << 13;
    case Type::e4m3:
      return E4m3::encode(value);
    default:
      return E5m2::encode(value);
  }
}

uint32 fma_halves(uint32 a, uint32 b, uint32 c) {
  auto fma = [&](int shift) {
    auto part = [&](uint32 pair) -> double { return halves.values[pair >> shift & 0xffff]; };
    return Half::encode(part(a) * part(b) + part(c)) << shift;
  };
  return fma(0) | fma(16);
}

}  // namespace emulator
