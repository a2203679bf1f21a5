"""Batches of matrices on a device, and launches of the kernels that walk over them."""

import ctypes
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from gemm_cli.device.interface import Argument, Device, Kernel, Launch
from gemm_cli.problem import BF16, E4M3, FP16, FP32, FP64, INT8, INT32, Element, Layout
from gemm_cli.resources import KERNEL_SOURCES

_TYPES = (FP64, FP32, FP16, BF16, E4M3, INT8, INT32)  # in the order of `Type` in C++


class Region(NamedTuple):
    """A box of elements."""

    batches: range
    rows: range
    columns: range

    @classmethod
    def of_shape(cls, batches: int, rows: int, columns: int) -> Self:
        return cls(range(batches), range(rows), range(columns))

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.batches), len(self.rows), len(self.columns)

    def pieces(self, largest: tuple[int, int, int]) -> Iterator[Region]:
        """Boxes of at most that shape that cover it, the columns changing fastest."""
        return itertools.starmap(Region, itertools.product(*map(cut, self, largest, strict=True)))


def cut(span: range, length: int) -> list[range]:
    return [span[start : start + length] for start in range(0, len(span), length)]


class Place(ctypes.Structure):
    _fields_ = (("inner", ctypes.c_int), ("outer", ctypes.c_int), ("batch", ctypes.c_int))


class MatricesArgument(ctypes.Structure):
    """`Matrices` in support/matrices.cuh."""

    _fields_ = (
        ("data", ctypes.c_uint64),
        ("leading", ctypes.c_int64),
        ("batch_stride", ctypes.c_int64),
        ("extent", Place),
        ("type", ctypes.c_int),
        ("element_size", ctypes.c_int),
    )


@dataclass(frozen=True)
class Matrices:
    address: int
    element: Element
    shape: tuple[int, int, int]  # batches, rows, columns
    row_major: bool
    leading: int
    batch_stride: int

    @classmethod
    def laid_out(cls, address: int, element: Element, layout: Layout, batch: int) -> Self:
        row_major = layout.row_stride != 1 or layout.column_stride < layout.rows
        leading = layout.row_stride if row_major else layout.column_stride
        shape = (batch, layout.rows, layout.columns)
        return cls(address, element, shape, row_major, leading, layout.batch_stride)

    @classmethod
    def tight(
        cls, address: int, element: Element, shape: tuple[int, int, int], row_major: bool = False
    ) -> Self:
        _, rows, columns = shape
        leading = columns if row_major else rows
        return cls(address, element, shape, row_major, leading, rows * columns)

    @property
    def size(self) -> int:
        """Bytes, padding included."""
        return self.shape[0] * self.batch_stride * self.element.size

    @property
    def whole(self) -> Region:
        return Region.of_shape(*self.shape)

    @property
    def padding(self) -> Matrices:
        """What lies between the end of each column, or row, and the start of the next."""
        batches, rows, columns = self.whole
        if self.row_major:
            return self.part(Region(batches, rows, range(len(columns), self.leading)))
        return self.part(Region(batches, range(len(rows), self.leading), columns))

    def transposed(self) -> Matrices:
        batches, rows, columns = self.shape
        return replace(self, shape=(batches, columns, rows), row_major=not self.row_major)

    def part(self, region: Region) -> Matrices:
        start = self.place(*(span.start for span in region))
        offset = start.inner + start.outer * self.leading + start.batch * self.batch_stride
        return replace(self, address=self.address + offset * self.element.size, shape=region.shape)

    def place(self, batch: int, row: int, column: int) -> Place:
        return Place(column, row, batch) if self.row_major else Place(row, column, batch)

    def coordinates(self, inner: int, outer: int, batch: int) -> tuple[int, int, int]:
        """The batch, row and column of a place."""
        return (batch, outer, inner) if self.row_major else (batch, inner, outer)

    def locate(self, offset: int) -> tuple[int, int, int]:
        batch, within = divmod(offset, self.batch_stride)
        outer, inner = divmod(within, self.leading)
        return self.coordinates(inner, outer, batch)

    def argument(self) -> MatricesArgument:
        return MatricesArgument(
            self.address,
            self.leading,
            self.batch_stride,
            self.place(*self.shape),
            _TYPES.index(self.element),
            self.element.size,
        )


def support_kernel(file: str, entry: str) -> Kernel:
    return Kernel(KERNEL_SOURCES / "support" / file, f"gemm::{entry}")


@dataclass(frozen=True)
class Walker:
    """Binds kernels that visit every element of some matrices, with a grid of any size."""

    device: Device
    is_emulated: bool

    def bind(self, kernel: Kernel, over: Matrices, *arguments: Argument) -> Callable[[], None]:
        if self.is_emulated:  # every thread costs a fiber, and none runs beside another
            blocks, threads = 1, 32
        else:
            threads = 256
            filling = 8 * self.device.target.multiprocessors
            blocks = min(math.prod(over.shape) // (4 * threads) + 1, filling)
        return self.device.bind(Launch(kernel, (blocks,), (threads,), arguments))
