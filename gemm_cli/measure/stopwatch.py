"""Timing by CUDA events."""

from typing import Any, NamedTuple

from cuda.bindings import driver as cuda

from gemm_cli.device.driver import call
from gemm_cli.device.gpu import Gpu
from gemm_cli.measure.sampling import MOST_AT_ONCE

_KEPT = 4 * MOST_AT_ONCE  # a sample can take three attempts, each with a lap


class Lap(NamedTuple):
    microseconds: float
    kernels: tuple[str, ...] = ()  # their names, where the stopwatch knows them


class Stopwatch:
    """Laps are numbered as they are queued. The latest ones can be read, in any order."""

    def __init__(self, gpu: Gpu) -> None:
        self._stream = cuda.CUstream(gpu.stream)
        self._events: list[tuple[Any, Any]] = []
        self._laps = 0

    def reset(self) -> None:
        """Forgets all laps."""
        self._laps = 0

    def start(self) -> int:
        lap = self._laps
        if lap % _KEPT == len(self._events):
            self._events.append((call(cuda.cuEventCreate, 0), call(cuda.cuEventCreate, 0)))
        self._laps += 1
        call(cuda.cuEventRecord, self._events[lap % _KEPT][0], self._stream)
        return lap

    def stop(self, lap: int) -> None:
        call(cuda.cuEventRecord, self._events[lap % _KEPT][1], self._stream)

    def wait_for_start(self, lap: int) -> None:
        call(cuda.cuEventSynchronize, self._events[lap % _KEPT][0])

    def read(self, laps: list[int]) -> list[Lap]:
        """The GPU must have finished them."""
        return [
            Lap(1e3 * call(cuda.cuEventElapsedTime, *self._events[lap % _KEPT])) for lap in laps
        ]
