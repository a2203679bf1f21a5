"""One row of the catalogue: what the planner needs to know of a kernel of any family."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from gemm_cli.device.interface import Kernel, Target
from gemm_cli.problem import Kind


class Tile(NamedTuple):
    """A block's rows of X and of Y, and the k of one step. See common/parameters.cuh."""

    x: int
    y: int
    depth: int


class Form(NamedTuple):
    """How an operand lies in memory, as far as a main loop cares."""

    k_major: bool
    alignment: int  # bytes, at most 16, that divide its address and its strides
    is_split: bool = False  # into fp16x3's halves
    is_ragged: bool = False  # its lines do not end on a multiple of 16 bytes

    def major(self, is_known: bool) -> str:
        """As a template argument: see common/window.cuh."""
        return "gemm::Major::" + (("k" if self.k_major else "rows") if is_known else "either")


PACKED = Form(k_major=True, alignment=16)  # which every main loop can read
SPLIT = PACKED._replace(is_split=True)  # what the split pass makes


@dataclass(frozen=True)
class Entry(ABC):
    family: ClassVar[str]

    kind: Kind
    name: str  # unique within its kind, and starting with its family
    math: str  # the kind's own, or an emulation of it such as fp16x3
    tile: Tile
    stages: int
    threads: int
    # Whether a block multiplies one tile while it stores another. It then cannot share a tile
    # with the rest of a cluster.
    alternates: bool = field(default=False, kw_only=True)
    steps_at_once: int = field(default=1, kw_only=True)  # of one tile, side by side in one block

    @property
    @abstractmethod
    def shared_bytes(self) -> int:
        """Dynamic shared memory."""

    @property
    @abstractmethod
    def resident_blocks(self) -> int:
        """The blocks that a multiprocessor has registers for."""

    @property
    def packed_form(self) -> Form:
        """What the pack kernel makes of an operand for it."""
        return PACKED

    @property
    def groups(self) -> tuple[tuple[int, int], ...]:
        """The shapes, in tiles along X and Y, of clusters in which it can share its operands."""
        return ()

    @abstractmethod
    def obstacle(self, target: Target) -> str | None:
        """Why the GPU lacks the instructions for it, if it does."""

    @abstractmethod
    def kernel(self, x: Form, y: Form) -> Kernel | None:
        """The instance that reads operands of these forms. Two packed operands always have one."""
