"""One way to compute a problem: a kernel, how its operands reach it, and how k is cut."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from gemm_cli.kernels import support
from gemm_cli.kernels.entry import Entry, Form
from gemm_cli.kernels.parameters import divide_up, round_up
from gemm_cli.problem import Layout, Problem

LINE_BYTES = 128  # prepared rows start on a cache line


class Side(NamedTuple):
    """X or Y: `Operand` of common/parameters.cuh, without its address."""

    rows: int
    k: int
    k_major: bool
    leading: int
    batch_stride: int  # 0 for a single matrix
    element_size: int
    is_split: bool = False

    @property
    def form(self) -> Form:
        strides = math.gcd(self.leading, self.batch_stride) * self.element_size
        line = (self.k if self.k_major else self.rows) * self.element_size
        return Form(self.k_major, math.gcd(strides, 16), self.is_split, line % 16 != 0)


def sides(problem: Problem) -> tuple[Side, Side]:
    """op(A) and op(B) transposed, of a column-major problem."""

    def side(layout: Layout, k_major: bool) -> Side:
        leading = layout.row_stride if k_major else layout.column_stride
        if layout.rows == 1 and layout.column_stride == 1:
            # A plain vector, whatever its transpose: no step to a second row is ever taken.
            k_major, leading = True, round_up(problem.k, 16)
        batch_stride = layout.batch_stride if problem.batch > 1 else 0
        return Side(layout.rows, problem.k, k_major, leading, batch_stride, problem.kind.input.size)

    return (
        side(problem.a, problem.transpose[0] == "t"),
        side(problem.b.transposed(), problem.transpose[1] == "n"),
    )


class Workspace(NamedTuple):
    """Where each part starts, in bytes."""

    x: int
    y: int
    x_scales: int
    y_scales: int
    censuses: int
    partials: int
    end: int


@dataclass(frozen=True)
class Plan:
    problem: Problem  # column-major
    entry: Entry
    swapped: bool  # X is op(B) transposed and Y is op(A)
    sources: tuple[Side, Side]  # X and Y as the caller has them
    prepared: tuple[bool, bool]  # whether each goes through the pack or the split pass
    group: tuple[int, int] = (1, 1)  # tiles along X and Y that share operands by multicast
    slices: int = 1
    whole_tiles: int = 0  # the leading tiles that are not sliced
    in_cluster: bool = False  # a tile's slices are one cluster, and need no second launch
    fallback: Plan | None = None  # runs instead where the range guard says so

    @property
    def splits(self) -> bool:
        return self.entry.math == "fp16x3"

    @property
    def steps(self) -> int:
        return divide_up(self.problem.k, self.entry.tile.depth)

    @property
    def tile_counts(self) -> tuple[int, int]:
        """Along X and Y, in one matrix. Some of a group's tiles may lie wholly outside it."""
        x, y = self.sources
        tile = self.entry.tile
        along_x, along_y = divide_up(x.rows, tile.x), divide_up(y.rows, tile.y)
        return round_up(along_x, self.group[0]), round_up(along_y, self.group[1])

    @cached_property
    def tiles(self) -> int:
        return math.prod(self.tile_counts) * self.problem.batch

    @property
    def sliced_tiles(self) -> int:
        return self.tiles - self.whole_tiles if self.slices > 1 else 0

    @property
    def items(self) -> int:
        return self.tiles + self.sliced_tiles * (self.slices - 1)

    @property
    def cluster(self) -> int:
        return self.slices if self.in_cluster else math.prod(self.group)

    @property
    def partial_bytes(self) -> int:
        tile = self.entry.tile
        count = 0 if self.in_cluster else self.sliced_tiles * self.slices
        return count * tile.x * tile.y * self.problem.kind.scalar.size

    @property
    def stores_boxes(self) -> bool:
        """Whether TMA can write C. It moves whole 16-byte units."""
        problem = self.problem
        size = problem.kind.output.size
        return (
            self.entry.family == "wgmma"
            and size < 8
            and not self.in_cluster
            and math.gcd(problem.m, problem.ldc) * size % 16 == 0
            and self.entry.tile.y >= 64
            and (not self.swapped or self.entry.tile.y * size % LINE_BYTES == 0)
        )

    @property
    def through_registers(self) -> bool:
        """Whether wgmma gets X from registers, to be transposed or split on the way."""
        x = self.operands[0]
        return (
            self.entry.family == "wgmma"
            and x.element_size in (1, 4)
            and (self.entry.math != self.problem.kind.math or not x.k_major)
        )

    @cached_property
    def operands(self) -> tuple[Side, Side]:
        """X and Y as the main loop reads them."""
        x, y = (
            self._prepared(side) if prepared else side
            for side, prepared in zip(self.sources, self.prepared, strict=True)
        )
        return x, y

    def _prepared(self, side: Side) -> Side:
        if self.splits:
            leading = 2 * round_up(side.k, support.SPLIT_TILE)
            return Side(side.rows, leading, True, leading, leading * side.rows, 2, is_split=True)
        k_major = self.entry.packed_form.k_major
        length, lines = (side.k, side.rows) if k_major else (side.rows, side.k)
        leading = round_up(length, LINE_BYTES // side.element_size)
        return side._replace(k_major=k_major, leading=leading, batch_stride=leading * lines)

    @property
    def scales_per_line(self) -> tuple[int, int]:
        """For X and Y: whole tiles, since the main loop copies scales a tile at a time."""
        along_x, along_y = self.tile_counts
        return along_x * self.entry.tile.x, along_y * self.entry.tile.y

    @cached_property
    def workspace(self) -> Workspace:
        batch = self.problem.batch
        sizes = [
            side.batch_stride * batch * side.element_size * prepared
            for side, prepared in zip(self.operands, self.prepared, strict=True)
        ]
        sizes += [4 * line * self.steps * batch * self.splits for line in self.scales_per_line]
        sizes += [4 * support.SPLIT_MOST_BLOCKS * self.splits, self.partial_bytes]
        return Workspace(*accumulate((round_up(size, 1024) for size in sizes), initial=0))

    @property
    def workspace_bytes(self) -> int:
        # A fallback runs only once the rest is of no use, and takes the same memory.
        return max(self.workspace.end, self.fallback.workspace_bytes if self.fallback else 0)
