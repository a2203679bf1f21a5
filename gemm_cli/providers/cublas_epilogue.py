"""The pass that follows a cuBLAS call which cannot fuse the problem's bias and activation."""

import ctypes
from collections.abc import Callable

from gemm_cli.device.interface import Device, Kernel, Launch
from gemm_cli.problem import EPILOGUES, KINDS, Element, Problem
from gemm_cli.providers.interface import Operands
from gemm_cli.resources import KERNEL_SOURCES

_THREADS = 256


def _kernel(output: Element) -> Kernel:
    source = KERNEL_SOURCES / "support" / "elementwise.cu"
    return Kernel(source, f"gemm::elementwise<{output.cuda}>")


def support_kernels() -> list[Kernel]:
    return list(dict.fromkeys(_kernel(kind.output) for kind in KINDS.values()))


def has_epilogue(problem: Problem) -> bool:
    return problem.bias or problem.epilogue != "none"


def bind_epilogue(device: Device, operands: Operands) -> Callable[[], None]:
    problem = operands.problem.column_major()
    output = problem.kind.output
    size = problem.ldc * (problem.n * problem.batch - 1) + problem.m
    arguments = (
        ctypes.c_void_p(operands.c),
        ctypes.c_int64(size),
        ctypes.c_int(problem.m),
        ctypes.c_int(problem.ldc),
        ctypes.c_void_p(operands.bias if problem.bias else 0),
        ctypes.c_int(EPILOGUES.index(problem.epilogue)),
    )
    blocks = -(-size * output.size // (16 * _THREADS))
    return device.bind(Launch(_kernel(output), (blocks,), (_THREADS,), arguments, overlaps=True))
