"""A GPU, through the driver API."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from cuda.bindings import driver as cuda
from numpy.typing import DTypeLike, NDArray

from gemm_cli.device import driver
from gemm_cli.device.driver import DriverError, call
from gemm_cli.device.interface import Argument, Kernel, Launch, TensorMap
from gemm_cli.device.telemetry import Telemetry, driver_version
from gemm_cli.errors import InputError, MachineError, OutOfMemoryError, UnsupportedError
from gemm_cli.kernels.compiler import compile_kernel

_FunctionAttribute = cuda.CUfunction_attribute
_MapType = cuda.CUtensorMapDataType
_MAP_TYPES = {
    1: _MapType.CU_TENSOR_MAP_DATA_TYPE_UINT8,
    2: _MapType.CU_TENSOR_MAP_DATA_TYPE_UINT16,
    4: _MapType.CU_TENSOR_MAP_DATA_TYPE_UINT32,
    8: _MapType.CU_TENSOR_MAP_DATA_TYPE_UINT64,
}


@dataclass
class _Function:
    handle: Any
    shared_limit: int = 0  # the dynamic shared memory that it has been allowed so far


class Gpu:
    """Implements Device, in the primary context: the one that PyTorch, Triton and CuPy use."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._handle = driver.find_gpu(index)
        self.target = driver.describe_gpu(self._handle)
        if reason := driver.obstacle(self.target):
            raise MachineError(reason)
        try:
            call(cuda.cuCtxSetCurrent, call(cuda.cuDevicePrimaryCtxRetain, self._handle))
        except DriverError as error:
            raise MachineError(
                f"GPU {index} cannot be opened: {error.reason}. See what holds it with "
                "nvidia-smi, or choose another with --device"
            ) from None
        # The legacy default stream, where PyTorch, Triton and CuPy launch: on any other, a Python
        # kernel would pay for two hand-overs between streams inside our events.
        self._stream = cuda.CUstream(0)
        self.stream = int(self._stream)
        self._functions: dict[Kernel, _Function] = {}

    @cached_property
    def telemetry(self) -> Telemetry:
        return Telemetry(driver.gpu_uuid(self._handle))

    @property
    def driver_version(self) -> str:
        return driver_version() or f"CUDA {driver.cuda_version()}"

    def free_bytes(self) -> int:
        free, _ = call(cuda.cuMemGetInfo)
        return int(free)

    def allocate(self, size: int) -> int:
        try:
            return int(call(cuda.cuMemAlloc, max(size, 1)))
        except OutOfMemoryError:
            raise OutOfMemoryError(
                f"{size:,} bytes of GPU memory are needed, and {self.free_bytes():,} are free"
            ) from None

    def free(self, address: int) -> None:
        self.synchronize()  # cuMemFree does not promise to wait for the kernels that use it
        call(cuda.cuMemFree, address)

    def write(self, address: int, values: NDArray[Any]) -> None:
        values = np.ascontiguousarray(values)
        call(cuda.cuMemcpyHtoDAsync, address, values.ctypes.data, values.nbytes, self._stream)
        call(cuda.cuStreamSynchronize, self._stream)

    def read(self, address: int, count: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        values = np.empty(count, dtype)
        call(cuda.cuMemcpyDtoHAsync, values.ctypes.data, address, values.nbytes, self._stream)
        call(cuda.cuStreamSynchronize, self._stream)
        return values

    def fill(self, address: int, byte: int, size: int) -> None:
        call(cuda.cuMemsetD8Async, address, byte, size, self._stream)

    def copy(self, destination: int, source: int, size: int) -> None:
        call(cuda.cuMemcpyDtoDAsync, destination, source, size, self._stream)

    def synchronize(self) -> None:
        """Waits for every stream: a user's kernel may have left work on one of its own."""
        call(cuda.cuCtxSynchronize)

    def bind(self, launch: Launch) -> Callable[[], None]:
        function = self._load(launch.kernel)
        self._allow_shared(function, launch.shared_bytes)
        return _BoundLaunch(launch, self._configure(launch), function.handle)

    def parameter_sizes(self, kernel: Kernel) -> list[int]:
        """In bytes, in order."""
        function = self._load(kernel).handle
        sizes: list[int] = []
        while True:
            status, _, size = cuda.cuFuncGetParamInfo(function, len(sizes))
            if status:  # the driver has no other way to give their number
                return sizes
            sizes.append(size)

    def _load(self, kernel: Kernel) -> _Function:
        if kernel in self._functions:
            return self._functions[kernel]
        binary = compile_kernel(kernel, self.target.architecture)
        try:
            module = call(cuda.cuModuleLoadData, binary.cubin + b"\0")  # PTX is a C string
            handle = call(cuda.cuModuleGetFunction, module, binary.symbol.encode())
        except DriverError as error:
            raise InputError(
                f"cannot load {kernel.entry} from {kernel.source.name} on {self.target.name} "
                f"({self.target.architecture}): {error.reason}"
            ) from None
        # Only kernels with the same split of L1 can overlap on a multiprocessor. A user's kernel
        # may live on L1, so its split is left to the driver.
        if kernel.entry.startswith("gemm::") and not kernel.streams:
            carve_out = _FunctionAttribute.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
            call(cuda.cuFuncSetAttribute, handle, carve_out, 100)
        return self._functions.setdefault(kernel, _Function(handle))

    def _allow_shared(self, function: _Function, size: int) -> None:
        if size <= function.shared_limit:
            return
        limit = _FunctionAttribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        try:
            call(cuda.cuFuncSetAttribute, function.handle, limit, size)
        except DriverError, OverflowError:
            raise UnsupportedError(
                f"it asks for {size:,} bytes of dynamic shared memory, and a block can have "
                f"{self.target.shared_bytes:,} with its static shared memory"
            ) from None
        function.shared_limit = size

    def _configure(self, launch: Launch) -> Any:
        attributes = []
        if launch.cluster > 1:
            attributes.append(cluster := _launch_attribute("CLUSTER_DIMENSION"))
            shape = cluster.value.clusterDim
            shape.x, shape.y, shape.z = launch.cluster, 1, 1
        if launch.overlaps and self.target.capability >= 90:
            attributes.append(overlap := _launch_attribute("PROGRAMMATIC_STREAM_SERIALIZATION"))
            overlap.value.programmaticStreamSerializationAllowed = 1
        config = cuda.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = (*launch.grid, 1, 1)[:3]
        config.blockDimX, config.blockDimY, config.blockDimZ = (*launch.block, 1, 1)[:3]
        config.sharedMemBytes = launch.shared_bytes
        config.hStream = self._stream
        config.attrs = attributes
        config.numAttrs = len(attributes)
        return config


class _BoundLaunch:
    """Owns the packed arguments, which the driver reads through pointers at every launch."""

    def __init__(self, launch: Launch, config: Any, function: Any) -> None:
        self._launch, self._config, self._function = launch, config, function
        self._values = [ctypes.create_string_buffer(_pack(value)) for value in launch.arguments]
        self._pointers = (ctypes.c_void_p * len(self._values))(*map(ctypes.addressof, self._values))
        self._address = ctypes.addressof(self._pointers)

    def __call__(self) -> None:
        try:
            call(cuda.cuLaunchKernelEx, self._config, self._function, self._address, 0)
        except DriverError as error:
            launch = self._launch
            grid, block = ("×".join(map(str, shape)) for shape in (launch.grid, launch.block))
            raise UnsupportedError(
                f"the GPU will not launch {grid} blocks of {block} threads: {error.reason}"
            ) from None


def _launch_attribute(name: str) -> Any:
    attribute = cuda.CUlaunchAttribute()
    attribute.id = getattr(cuda.CUlaunchAttributeID, f"CU_LAUNCH_ATTRIBUTE_{name}")
    return attribute


def _pack(argument: Argument) -> bytes:
    return _encode(argument) if isinstance(argument, TensorMap) else bytes(argument)


def _encode(tensor: TensorMap) -> bytes:
    encoded = call(
        cuda.cuTensorMapEncodeTiled,
        _MapType.CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
        if tensor.rounds_to_tf32
        else _MAP_TYPES[tensor.element_size],
        3,
        tensor.address,
        [cuda.cuuint64_t(extent) for extent in tensor.shape],
        [cuda.cuuint64_t(stride) for stride in tensor.strides],
        [cuda.cuuint32_t(extent) for extent in (*tensor.box, 1)],
        [cuda.cuuint32_t(1)] * 3,
        cuda.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        cuda.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_128B,
        cuda.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_NONE,  # any other is slower
        cuda.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,  # which means zeros
    )
    return ctypes.string_at(encoded.getPtr(), 128)
