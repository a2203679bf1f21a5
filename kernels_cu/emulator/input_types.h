// The runtime's names for the types that tensor cores multiply.
#pragma once

#include "common/types.cuh"

namespace emulator {

template <class Input>
constexpr Type input_type() {
  using gemm::same;
  if (same<Input, gemm::half>) return Type::f16;
  if (same<Input, gemm::bfloat16>) return Type::bf16;
  if (same<Input, gemm::tf32>) return Type::tf32;
  if (same<Input, gemm::e4m3>) return Type::e4m3;
  if (same<Input, gemm::int8>) return Type::s8;
  if (same<Input, double>) return Type::f64;
  __builtin_unreachable();  // which is no constant, and so a compile error
}

}  // namespace emulator
