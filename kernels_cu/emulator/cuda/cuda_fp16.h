// The part of CUDA's header of this name that GEMM kernels use.
#pragma once

#include "narrow_floats.h"

using __half = emulator::Narrow<emulator::Type::f16, unsigned short>;
using __half2 = emulator::Pair<__half>;
using half = __half;
using half2 = __half2;
EMULATOR_16_BITS(half, half2, half)
