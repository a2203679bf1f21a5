"""Device memory as arrays that PyTorch, CuPy, Triton and CuTe can take without a copy."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemm_cli.problem import BF16, E4M3, FP16, FP32, FP64, INT8, INT32, Element

NUMPY_TYPES = {FP64: "<f8", FP32: "<f4", FP16: "<f2", INT8: "|i1", INT32: "<i4"}
_DLPACK_CODES = {INT8: 0, INT32: 0, FP16: 2, FP32: 2, FP64: 2, BF16: 4, E4M3: 10}
_DLPACK_CUDA = 2
# Where the DLTensor lies in the structure that each sort of capsule holds.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
LEGACY_STREAM = 1  # in both protocols, and to the driver

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def tensor_in(capsule: object) -> DLTensor:
    name = _capsule_name(capsule)
    return DLTensor.from_address(_capsule_pointer(capsule, name) + _TENSOR_OFFSETS[name])


@dataclass(frozen=True)
class View:
    address: int
    element: Element
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes, like NumPy's

    def interface(self, typestr: str) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self.address, False),
            "typestr": typestr,
            "shape": self.shape,
            "strides": self.strides,
        }

    def as_numpy(self, typestr: str) -> NDArray[Any]:
        return np.asarray(SimpleNamespace(__array_interface__=self.interface(typestr)))


@dataclass(frozen=True)
class DeviceArray(View):
    device_id: int
    # Told of each stream other than the default that a consumer will use.
    on_stream: Callable[[int], None] = field(repr=False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.element not in NUMPY_TYPES:
            raise AttributeError(f"only DLPack has a name for {self.element.name}: use from_dlpack")
        # Naming a stream would make consumers wait for it on the host.
        return self.interface(NUMPY_TYPES[self.element]) | {"stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self.device_id

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("these arrays are views of GPU memory, and cannot be copied here")
        if stream is not None and stream > LEGACY_STREAM:
            self.on_stream(stream)
        # NumPy builds the capsule and frees it, never touching the data; it lacks only the device
        # and some of the types.
        bits = self.as_numpy(f"<u{self.element.size}")
        capsule = bits.__dlpack__(max_version=max_version)
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        tensor.code = _DLPACK_CODES[self.element]
        return capsule
