"""What the emulator refuses: problems too large for it, and launches that a GPU would refuse."""

import math

from gemm_cli.device.interface import Launch, Target, TensorMap
from gemm_cli.errors import InputError, UnsupportedError
from gemm_cli.problem import Problem

LARGEST_WORK = 2**30  # multiply-adds
_SMALLEST_TILE = 16  # a kernel spends as long on a part of a tile as on all of it

_LARGEST_GRID = (2**31 - 1, 65535, 65535)
_LARGEST_BLOCK = (1024, 1024, 64)
_MOST_THREADS = 1024
_LARGEST_CLUSTER = 8


def check_size(problem: Problem) -> None:
    sizes = (max(size, _SMALLEST_TILE) for size in (problem.m, problem.n, problem.k))
    if math.prod(sizes) * problem.batch > LARGEST_WORK:
        raise InputError(
            f"{problem} is too large for --device cpu: m·n·k·batch may be at most {LARGEST_WORK:,}"
            f" (1024³), with a size under {_SMALLEST_TILE} counted as {_SMALLEST_TILE}."
            " Choose smaller sizes, or a GPU"
        )


def check_launch(launch: Launch, target: Target) -> None:
    for name, shape, largest in (
        ("grid", launch.grid, _LARGEST_GRID),
        ("block", launch.block, _LARGEST_BLOCK),
    ):
        _require(
            1 <= len(shape) <= 3
            and all(1 <= size <= most for size, most in zip(shape, largest, strict=False)),
            f"a {name} of {shape} is outside the limits of 1 and {largest}",
        )
    threads = math.prod(launch.block)
    _require(threads <= _MOST_THREADS, f"a block has {threads} threads, over {_MOST_THREADS}")
    _require(
        0 <= launch.shared_bytes <= target.shared_bytes,
        f"a block asks for {launch.shared_bytes} bytes of shared memory, "
        f"and the limit is {target.shared_bytes}",
    )
    most = _LARGEST_CLUSTER if target.capability >= 90 else 1
    _require(
        1 <= launch.cluster <= most and launch.grid[0] % launch.cluster == 0,
        f"a cluster of {launch.cluster} blocks must be at most {most} "
        f"and divide the grid's {launch.grid[0]}",
    )


def check_tensor_map(tensor: TensorMap) -> None:
    """The rules of cuTensorMapEncodeTiled, for the 128-byte swizzle."""
    for holds, rule in (
        (tensor.element_size in (1, 2, 4, 8), "elements of 1, 2, 4 or 8 bytes"),
        (tensor.element_size == 4 or not tensor.rounds_to_tf32, "4-byte elements to round to tf32"),
        (tensor.address and tensor.address % 16 == 0, "an address aligned to 16 bytes"),
        (all(1 <= size <= 2**32 for size in tensor.shape), "sizes from 1 to 2³²"),
        (
            all(0 <= stride < 2**40 and stride % 16 == 0 for stride in tensor.strides),
            "strides that are multiples of 16 bytes, under 2⁴⁰",
        ),
        (all(1 <= size <= 256 for size in tensor.box), "a box with sides from 1 to 256"),
        (
            tensor.box[0] * tensor.element_size in range(16, 129, 16),
            "a box of 16 to 128 bytes wide, in steps of 16",
        ),
    ):
        _require(bool(holds), f"a tensor map needs {rule}: {tensor}")


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise UnsupportedError(complaint)
