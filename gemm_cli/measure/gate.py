"""The gate, which holds the stream while a sample is queued, and the watch for other processes."""

import ctypes

from cuda.bindings import driver as cuda

from gemm_cli.device.driver import call
from gemm_cli.device.gpu import Gpu
from gemm_cli.device.interface import Kernel, Launch
from gemm_cli.resources import KERNEL_SOURCES

GATE = Kernel(KERNEL_SOURCES / "support" / "gate.cu", "gemm::gate")
WATCH = Kernel(GATE.source, "gemm::watch")

# In nanoseconds.
_PATIENCE = 50_000_000
_WATCH_LENGTH = 5_000_000  # a process's turn on a shared GPU is about 2 ms
_TELLING_PAUSE = 400_000


class _Signals(ctypes.Structure):
    """See support/gate.cu."""

    _fields_ = tuple(
        (name, ctypes.c_uint64) for name in ("opened", "passed", "expired", "longest_pause")
    )


class Gate:
    """What is queued inside `with gate:` starts when the block ends, or when the gate expires."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        size = ctypes.sizeof(_Signals)
        host = call(cuda.cuMemHostAlloc, size, cuda.CU_MEMHOSTALLOC_DEVICEMAP)
        ctypes.memset(host, 0, size)
        self._signals = _Signals.from_address(host)
        self._number = 0
        mapped = ctypes.c_void_p(int(call(cuda.cuMemHostGetDevicePointer, host, 0)))
        self._close, self._watch = (
            gpu.bind(Launch(kernel, (1,), (1,), (mapped, ctypes.c_uint64(nanoseconds))))
            for kernel, nanoseconds in ((GATE, _PATIENCE), (WATCH, _WATCH_LENGTH))
        )

    def __enter__(self) -> None:
        self._close()
        self._number += 1

    def __exit__(self, *_: object) -> None:
        self._signals.opened = self._number

    @property
    def expired(self) -> bool:
        """Whether the latest gate gave up: the host waited for the GPU, or was held up itself."""
        return bool(self._signals.expired == self._number)

    def sees_other_work(self) -> bool:
        """Idles for a few milliseconds, and tells whether another process ran meanwhile."""
        self._watch()
        self._gpu.synchronize()
        return bool(self._signals.longest_pause > _TELLING_PAUSE)
