// The part of CUDA's header of this name that GEMM kernels use.
#pragma once

#include "cuda_bf16.h"

using __nv_fp8_e4m3 = emulator::Narrow<emulator::Type::e4m3, unsigned char>;
using __nv_fp8_e5m2 = emulator::Narrow<emulator::Type::e5m2, unsigned char>;
