"""What the cuBLAS and cuBLASLt calls share: handles, the workspace, types and errors."""

import ctypes
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from nvmath.bindings import cublas, cublasLt

from gemm_cli.device.gpu import Gpu
from gemm_cli.errors import MachineError, OutOfMemoryError, UnsupportedError
from gemm_cli.problem import BF16, E4M3, FP16, FP32, FP64, INT8, INT32, Element, Kind, Problem

WORKSPACE_BYTES = 128 * 2**20  # four times what NVIDIA recommends for Hopper

# cudaDataType. nvmath's own enumeration would import most of that package.
DATA_TYPES = {FP32: 0, FP64: 1, FP16: 2, INT8: 3, INT32: 10, BF16: 14, E4M3: 28}
OPERATIONS = {"n": cublas.Operation.N, "t": cublas.Operation.T}

_COMPUTE_TYPES = {
    "dgemm": cublas.ComputeType.COMPUTE_64F,
    "hgemm": cublas.ComputeType.COMPUTE_16F,
    "igemm": cublas.ComputeType.COMPUTE_32I,
    "tf32gemm": cublas.ComputeType.COMPUTE_32F_FAST_TF32,
}
_NUMPY_TYPES = {FP16: "float16", FP32: "float32", FP64: "float64", INT32: "int32"}

# Each of these makes cuBLAS use other arithmetic than it is asked for.
_OVERRIDES = (
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
)
_REFUSALS = (cublas.Status.NOT_SUPPORTED, cublas.Status.INVALID_VALUE, cublas.Status.ARCH_MISMATCH)


def compute_type(kind: Kind) -> int:
    return int(_COMPUTE_TYPES.get(kind.name, cublas.ComputeType.COMPUTE_32F))


def scale_element(kind: Kind) -> Element:
    """The type of alpha and beta, which follows the compute type."""
    return FP16 if kind.name == "hgemm" else kind.scalar


class Scalars:
    """Alpha and beta in host memory. The addresses are good for as long as this lives."""

    def __init__(self, element: Element, alpha: float, beta: float) -> None:
        self._buffers = [
            ctypes.create_string_buffer(np.array(value, _NUMPY_TYPES[element]).tobytes(), 32)
            for value in (alpha, beta)
        ]
        self.alpha, self.beta = map(ctypes.addressof, self._buffers)


def refusal(problem: Problem, name: str) -> UnsupportedError:
    """cuBLAS gives no reason, so this names the documented limit that the problem is past."""
    strides = (problem.lda, problem.ldb, problem.ldc)
    if problem.kind.input == INT8 and (problem.lda % 4 or problem.ldb % 4):
        reason = ": int8 needs lda and ldb to be multiples of 4"
    elif problem.kind.input == E4M3 and name != "cuBLASLt":
        reason = ": fp8 is left to cuBLASLt"
    elif problem.kind.input == E4M3 and problem.transpose != "tn":
        reason = ": fp8 needs both operands contiguous along k"
    elif problem.kind.input == E4M3 and any(size % 16 for size in (problem.k, *strides)):
        reason = ": fp8 needs every column aligned to 16 bytes"
    else:
        reason = " on this GPU"
    return UnsupportedError(f"{name} has no kernel for this problem{reason}")


class RefusedError(UnsupportedError):
    """cuBLAS turned a call down, and queued nothing."""


class Library:
    """Handles and a workspace on one GPU. They last as long as the process."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        for name in _OVERRIDES:
            os.environ.pop(name, None)
        self.workspace = gpu.allocate(WORKSPACE_BYTES)
        try:
            self.handle = self._create_handle(cublas.Math.DEFAULT_MATH)
            self.light_handle = self.call(cublasLt.create)
        except RuntimeError as error:
            raise MachineError(
                f"cannot load cuBLAS ({error}): pip install 'nvidia-cublas>=13,<14'"
            ) from None
        self.version = ".".join(str(cublas.get_property(part)) for part in range(3))

    @cached_property
    def wide_handle(self) -> int:
        """For calls that must add up slices of k in the compute type."""
        return self._create_handle(cublas.Math.DISALLOW_REDUCED_PRECISION_REDUCTION)

    def _create_handle(self, mode: int) -> int:
        handle: int = self.call(cublas.create)
        self.call(cublas.set_math_mode, handle, mode)
        self.call(cublas.set_stream, handle, self.gpu.stream)  # first: it resets the workspace
        self.call(cublas.set_workspace, handle, self.workspace, WORKSPACE_BYTES)
        return handle

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except (cublas.cuBLASError, cublasLt.cuBLASLtError) as error:
            status = cublas.Status(error.status)
        message = f"cuBLAS's {function.__name__} returned CUBLAS_STATUS_{status.name}"
        if status in _REFUSALS:
            raise RefusedError(message)
        self.gpu.synchronize()  # raises the fault, if an earlier kernel's is the cause
        if status == cublas.Status.ALLOC_FAILED:
            raise OutOfMemoryError(f"{message}: the GPU has too little memory free")
        if status == cublas.Status.NOT_INITIALIZED:
            raise MachineError(f"{message}: check the driver and free memory with nvidia-smi")
        raise UnsupportedError(message)
