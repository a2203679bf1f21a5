"""The small interface that the GPU and the emulator share. Addresses are plain integers."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True)
class Target:
    """All that the planner knows of a device."""

    name: str
    capability: int  # 90 for compute capability 9.0
    multiprocessors: int
    shared_bytes: int  # the most that one block can have
    l2_bytes: int
    bandwidth: float  # of device memory, in bytes a second, by the data sheet
    clock: float  # the multiprocessors' highest, in hertz

    @property
    def architecture(self) -> str:
        """What the compiler is asked for. Hopper's wgmma needs the `a` target."""
        return "sm_90a" if self.capability == 90 else f"sm_{self.capability}"


H200 = Target("NVIDIA H200", 90, 132, 232_448, 60 * 2**20, 4.8e12, 1.98e9)


@dataclass(frozen=True)
class Kernel:
    """One `__global__` function, before it is compiled."""

    source: Path  # CUDA C++; on a GPU also a .cubin or .ptx file
    entry: str  # a C++ expression, such as `gemm::pack<float>`
    defines: tuple[str, ...] = ()
    include_folders: tuple[Path, ...] = ()
    streams: bool = False  # through L1, which is then better not given over to shared memory


@dataclass(frozen=True)
class TensorMap:
    """A TMA descriptor with the 128-byte swizzle and zero fill. Dimensions go innermost first."""

    address: int
    element_size: int
    shape: tuple[int, int, int]
    strides: tuple[int, int]  # bytes, of the outer two dimensions
    box: tuple[int, int]  # the third is 1
    rounds_to_tf32: bool = False


type Argument = TensorMap | ctypes.Structure | ctypes._SimpleCData[Any]


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: tuple[Argument, ...]
    shared_bytes: int = 0  # dynamic
    cluster: int = 1  # blocks, along x
    overlaps: bool = False  # may start before the launch ahead ends (programmatic dependent launch)


class Device(Protocol):
    """One in-order stream of work. Any call may raise KernelFaultError for an earlier launch."""

    target: Target

    def __hash__(self) -> int: ...

    def free_bytes(self) -> int: ...

    def allocate(self, size: int) -> int:
        """Memory aligned to 256 bytes, or OutOfMemoryError."""

    def free(self, address: int) -> None: ...

    def write(self, address: int, values: NDArray[Any]) -> None: ...

    def read(self, address: int, count: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """Waits for the stream, then copies `count` values to the host."""

    def fill(self, address: int, byte: int, size: int) -> None: ...

    def copy(self, destination: int, source: int, size: int) -> None: ...

    def bind(self, launch: Launch) -> Callable[[], None]:
        """Compiles, loads and packs the arguments; the result only queues the launch."""

    def synchronize(self) -> None: ...
