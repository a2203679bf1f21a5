"""The structures that built-in kernels take: see kernels_cu/common and support/preparation.cuh."""

from collections.abc import Callable
from ctypes import Structure, c_double, c_float, c_int, c_int64, c_uint32, c_void_p
from enum import IntEnum
from typing import Any

from gemm_cli.device.interface import Argument
from gemm_cli.problem import FP32, FP64, INT32, Element


def divide_up(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, multiple: int) -> int:
    return divide_up(number, multiple) * multiple


def _structure(name: str, **fields: Any) -> type[Structure]:
    return type(name, (Structure,), {"_fields_": list(fields.items())})


Divisor = _structure("Divisor", value=c_int, multiplier=c_uint32, shift=c_uint32)


def divisor(value: int) -> Structure:
    """Granlund and Montgomery's round-up method, exact for dividends under 2³¹."""
    shift = 31 + (value - 1).bit_length()
    return Divisor(value, divide_up(1 << shift, value), shift)


Operand = _structure(
    "Operand", data=c_void_p, leading=c_int64, batch_stride=c_int64, rows=c_int, k_major=c_int
)
Output = _structure(
    "Output", data=c_void_p, leading=c_int64, batch_stride=c_int64, m=c_int, n=c_int
)
Group = _structure(
    "Group",
    x_bits=c_int,
    y_bits=c_int,
    bits=c_int,
    size=c_int,
    ranks_along_x=c_uint32,
    ranks_along_y=c_uint32,
)


def group(along_x: int, along_y: int) -> Structure:
    """Both are powers of two."""
    size = along_x * along_y
    bits = (count.bit_length() - 1 for count in (along_x, along_y, size))
    return Group(*bits, size, 2**along_x - 1, sum(2**rank for rank in range(0, size, along_x)))


Schedule = _structure(
    "Schedule",
    items=c_int,
    whole_tiles=c_int,
    slices=Divisor,
    goes_by_slice=c_int,
    period=Divisor,
    steps=c_int,
    steps_per_slice=c_int,
    cluster_slices=c_int,
    group=Group,
    tile_x=c_int,
    tile_y=c_int,
    groups_y=c_int,
    groups_per_batch=Divisor,
    groups_per_band=Divisor,
    band_height=Divisor,
    last_band_height=Divisor,
    last_band=c_int,
)


class Condition(IntEnum):
    ALWAYS = 0
    UNLESS_FALLEN_BACK = 1
    IF_FALLEN_BACK = 2


SCALAR_TYPES: dict[Element, Callable[[Any], Argument]] = {
    FP32: c_float,
    FP64: c_double,
    INT32: c_int,
}
EPILOGUE: dict[Element, type[Structure]] = {
    element: _structure("Epilogue", bias=c_void_p, alpha=scalar, beta=scalar, activation=c_int)
    for element, scalar in SCALAR_TYPES.items()
}
PARAMETERS = {
    element: _structure(
        "Parameters",
        x=Operand,
        y=Operand,
        c=Output,
        partials=c_void_p,
        fallen_back=c_void_p,
        epilogue=epilogue,
        schedule=Schedule,
        k=c_int,
        swapped=c_int,
        condition=c_int,
    )
    for element, epilogue in EPILOGUE.items()
}

Source = _structure(
    "Source",
    operand=Operand,
    destination=c_void_p,
    destination_leading=c_int64,
    k=c_int,
    tiles=c_int,
    tiles_along=Divisor,
    tiles_across=Divisor,
)
Sources = _structure("Sources", x=Source, y=Source)
SplitOperand = _structure("SplitOperand", scales=c_void_p, line_length=c_int64)
SplitOperands = _structure(
    "SplitOperands", x=SplitOperand, y=SplitOperand, censuses=c_void_p, blocks=c_int
)
