"""A device that runs CUDA C++ on the host. See docs/emulator.md."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gemm_cli.device.emulator_compiler import HostCompiler
from gemm_cli.device.emulator_limits import check_launch, check_size, check_tensor_map
from gemm_cli.device.interface import H200, Argument, Kernel, Launch, Target, TensorMap
from gemm_cli.errors import (
    GemmError,
    InputError,
    KernelFaultError,
    KernelHangError,
    MachineError,
    OutOfMemoryError,
    UnsupportedError,
)

__all__ = ["EMULATED_H200", "Emulator", "check_size"]

EMULATED_H200 = replace(H200, name="CPU emulator")
MEMORY_BYTES = 4 * 2**30

_POISON = 0xFF
_ALIGNMENT = 256
_MARGIN = 2**16  # around each allocation, so that a stray access does not land in the next
_MAP_SIGNATURE = 0x70616D726F736E74
_FAILURES = (None, KernelFaultError, KernelHangError, UnsupportedError, MachineError)  # by Status
_RUNNING = threading.Lock()  # the runtime is one machine, whatever the number of Emulators


class _Module(ctypes.Structure):
    """The start of `Module` in kernels_cu/emulator/runtime.h."""

    _fields_ = (("count", ctypes.c_int), ("sizes", ctypes.POINTER(ctypes.c_int)))


class _Launch(ctypes.Structure):
    """`Launch` in kernels_cu/emulator/runtime/state.h."""

    _fields_ = (
        ("module", ctypes.POINTER(_Module)),
        ("arguments", ctypes.POINTER(ctypes.c_void_p)),
        ("allocations", ctypes.c_void_p),
        ("allocation_count", ctypes.c_int),
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("cluster", ctypes.c_int),
        ("shared_bytes", ctypes.c_int),
        ("shared_limit", ctypes.c_int),
        ("time_limit", ctypes.c_double),
    )


class Emulator:
    """A `Device` whose launches run, and fail, at once. It stays usable after a failure."""

    def __init__(self, target: Target = EMULATED_H200, time_limit: float = 120.0) -> None:
        """`time_limit` is the processor time, in seconds, that one launch may take."""
        self.target = target
        self._time_limit = time_limit
        self._compiler = HostCompiler()
        self._allocations: dict[int, NDArray[np.uint8]] = {}
        self._runtime: ctypes.CDLL | None = None

    def free_bytes(self) -> int:
        return MEMORY_BYTES - sum(memory.size for memory in self._allocations.values())

    def allocate(self, size: int) -> int:
        if size > self.free_bytes():
            raise OutOfMemoryError(
                f"{size:,} bytes are needed, and the emulator has {self.free_bytes():,} free"
            )
        try:
            memory = np.empty(size + 2 * _MARGIN, np.uint8)
        except MemoryError as error:
            raise OutOfMemoryError(f"the host cannot spare {size:,} bytes") from error
        start = _MARGIN - memory.ctypes.data % _ALIGNMENT
        address: int = memory.ctypes.data + start
        self._allocations[address] = memory[start : start + size]
        self.fill(address, _POISON, size)
        return address

    def free(self, address: int) -> None:
        del self._allocations[address]

    def view(self, address: int, count: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """Device memory itself, not a copy."""
        size = count * np.dtype(dtype).itemsize
        for start, memory in self._allocations.items():
            if start <= address <= start + memory.size - size:
                return memory[address - start : address - start + size].view(dtype)
        raise KernelFaultError(f"{size:,} bytes at {address:#x} are not within one allocation")

    def write(self, address: int, values: NDArray[Any]) -> None:
        self.view(address, values.size, values.dtype)[:] = values.ravel()

    def read(self, address: int, count: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        return self.view(address, count, dtype).copy()

    def fill(self, address: int, byte: int, size: int) -> None:
        self.view(address, size).fill(byte)

    def copy(self, destination: int, source: int, size: int) -> None:
        self.view(destination, size)[:] = self.view(source, size)

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def prepare(self, kernels: Iterable[Kernel]) -> None:
        """Compiles in parallel. A kernel that does not compile says so when it is bound."""

        def build(kernel: Kernel) -> None:
            with suppress(GemmError):
                self._compiler.kernel(kernel, self.target.capability)

        self._load_runtime()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(build, dict.fromkeys(kernels)))

    def parameter_sizes(self, kernel: Kernel) -> list[int]:
        """The bytes of each parameter."""
        module = self._load(kernel)
        return list(module.sizes[: module.count])

    def bind(self, launch: Launch) -> Callable[[], None]:
        check_launch(launch, self.target)
        module = self._load(launch.kernel)
        values = [_pack(argument) for argument in launch.arguments]
        given, expected = [value.size for value in values], module.sizes[: module.count]
        if given != expected:
            raise InputError(
                f"{launch.kernel.entry} takes parameters of {expected} bytes, "
                f"and was given arguments of {given}"
            )
        runtime = self._load_runtime()

        def run() -> None:
            spans = np.array(
                [(start, start + memory.size) for start, memory in self._allocations.items()],
                np.uint64,
            )
            description = _Launch(
                ctypes.pointer(module),
                (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values)),
                spans.ctypes.data,
                len(spans),
                (*launch.grid, 1, 1)[:3],
                (*launch.block, 1, 1)[:3],
                launch.cluster,
                launch.shared_bytes,
                self.target.shared_bytes,
                self._time_limit,
            )
            message = ctypes.c_char_p()
            with _RUNNING:
                status = runtime.emulator_launch(ctypes.byref(description), ctypes.byref(message))
                if failure := _FAILURES[status]:
                    raise failure((message.value or b"").decode(errors="replace"))

        return run

    def _load_runtime(self) -> ctypes.CDLL:
        if self._runtime is None:
            path = self._compiler.runtime()
            try:
                self._runtime = ctypes.CDLL(str(path))
            except OSError as error:
                raise MachineError(
                    f"cannot load the emulator: {error}. Delete that file, or set GEMM_CACHE to a "
                    "folder that programs may run from"
                ) from error
        return self._runtime

    def _load(self, kernel: Kernel) -> _Module:
        self._load_runtime()
        path = self._compiler.kernel(kernel, self.target.capability)
        try:
            with _RUNNING:
                return _Module.in_dll(ctypes.CDLL(str(path)), "emulator_module")
        except OSError as error:
            raise InputError(
                f"cannot load {kernel.source.name} in the emulator: {error}"
            ) from error


def _pack(argument: Argument) -> NDArray[np.uint8]:
    """The argument's bytes, aligned for any type."""
    if isinstance(argument, TensorMap):
        check_tensor_map(argument)
        fields = (
            *(argument.address, *argument.shape, *argument.strides, *argument.box),
            *(argument.element_size, argument.rounds_to_tf32, _MAP_SIGNATURE),
        )
        content = np.array(fields, np.uint64).tobytes().ljust(128, b"\0")
    else:
        content = bytes(argument)
    memory = np.empty(len(content) + _ALIGNMENT, np.uint8)
    aligned = memory[-memory.ctypes.data % _ALIGNMENT :][: len(content)]
    aligned[:] = np.frombuffer(content, np.uint8)
    return aligned
