// CUDA C++ for a host compiler. Every kernel is compiled with this header first.
#pragma once

#include "runtime.h"

#define __CUDACC__ 1
#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)

typedef emulator::Size size_t;
typedef decltype((char*)0 - (char*)0) ptrdiff_t;

#include <assert.h>

#include "builtins/arithmetic.h"
#include "builtins/threads.h"
#include "builtins/vectors.h"

extern "C" {
int printf(const char* format, ...);
void* memcpy(void* destination, const void* source, size_t size) noexcept;
void* memset(void* destination, int byte, size_t size) noexcept;
}

#include "module.h"
