// The part of CUDA's header of this name that GEMM kernels use.
#pragma once

#include "cuda_fp16.h"

using __nv_bfloat16 = emulator::Narrow<emulator::Type::bf16, unsigned short>;
using __nv_bfloat162 = emulator::Pair<__nv_bfloat16>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
EMULATOR_16_BITS(nv_bfloat16, nv_bfloat162, bfloat16)
