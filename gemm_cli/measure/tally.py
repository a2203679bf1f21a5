"""How many elements are at fault, and where: support/tally.cuh."""

import ctypes

from gemm_cli.device.interface import Device
from gemm_cli.measure.matrices import Matrices, Region

_ALL_BITS = 2**64 - 1


class Tally(ctypes.Structure):
    _fields_ = (
        ("count", ctypes.c_uint64),
        ("not_first", ctypes.c_uint64),
        ("not_lowest", ctypes.c_uint64 * 3),
        ("highest", ctypes.c_uint64 * 3),
    )

    @property
    def first(self) -> int:
        """The least offset."""
        return int(self.not_first) ^ _ALL_BITS

    def box(self, matrices: Matrices) -> Region:
        """The smallest that holds them all."""
        lowest = matrices.coordinates(*(value ^ _ALL_BITS for value in self.not_lowest))
        highest = matrices.coordinates(*self.highest)
        return Region(*(range(low, high + 1) for low, high in zip(lowest, highest, strict=True)))


def read_report[Report: ctypes.Structure](
    device: Device, address: int, structure: type[Report]
) -> Report:
    return structure.from_buffer_copy(device.read(address, ctypes.sizeof(structure)).tobytes())
