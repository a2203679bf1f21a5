"""Emptying the L2 cache."""

import ctypes
from collections.abc import Callable

from gemm_cli.device.interface import Device, Kernel, Launch
from gemm_cli.resources import KERNEL_SOURCES

_THREADS, _LOADS = 256, 4
_BLOCK_BYTES = _THREADS * _LOADS * 16
FLUSH = Kernel(KERNEL_SOURCES / "support" / "flush.cu", f"gemm::flush<{_LOADS}>")


def bind_flush(device: Device, multiple: int = 3) -> Callable[[], None]:
    """L2 does not evict strictly by age, so it takes a multiple of its size to empty it."""
    blocks = multiple * device.target.l2_bytes // _BLOCK_BYTES
    zeros = device.allocate(blocks * _BLOCK_BYTES)
    device.fill(zeros, 0, blocks * _BLOCK_BYTES)
    return device.bind(Launch(FLUSH, (blocks,), (_THREADS,), (ctypes.c_void_p(zeros),)))
