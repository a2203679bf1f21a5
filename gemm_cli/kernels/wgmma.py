"""The Hopper family: kernels_cu/wgmma."""

from dataclasses import dataclass
from typing import ClassVar

from gemm_cli.device.interface import Kernel, Target
from gemm_cli.kernels.entry import Entry, Form, Tile
from gemm_cli.problem import FP16, KINDS, Element, Kind
from gemm_cli.resources import KERNEL_SOURCES

ROW_BYTES = 128  # of a tile in shared memory, and of a TMA box at most
STRIP_ROWS = 64
_PREFIXES = {"fp16x3": "fp16x3_", "tf32x3": "tf32x3_", "fp64": "dmma_"}
_GROUPS = ((2, 1), (1, 2), (2, 2), (4, 1), (1, 4))


@dataclass(frozen=True)
class WgmmaEntry(Entry):
    """The sizes here follow those of wgmma/policy.cuh."""

    family: ClassVar[str] = "wgmma"

    consumers: int
    strips: int
    division: str  # what the consumers divide among them
    has_converter: bool  # which lets it take a tf32 Y of either major
    staging_kib: int

    @property
    def splits(self) -> bool:
        """Whether Y, and perhaps X, must go through the split pass."""
        return self.math == "fp16x3"

    @property
    def element(self) -> Element:
        """What the tensor cores read."""
        return FP16 if self.splits else self.kind.input

    @property
    def shared_bytes(self) -> int:
        x, y, depth = self.tile
        has_parts = self.math == "tf32x3"
        takes_any_y = self.kind.input.size == 2 or self.has_converter
        y_rows = (max(y, depth) if takes_any_y else y) * (1 + has_parts)
        tiles = (x + y_rows) * ROW_BYTES * (2 if self.splits else 1)
        scales = 4 * (x + y if self.splits else 8)
        barriers = 24
        staging = self.staging_kib * 1024 + 32
        return self.stages * (tiles + scales + barriers) + self.consumers * staging

    @property
    def resident_blocks(self) -> int:
        return 1

    @property
    def groups(self) -> tuple[tuple[int, int], ...]:
        """Each block's part of a box must be whole groups of eight lines."""
        x, y, _ = self.tile
        lines = ROW_BYTES // self.kind.input.size
        return tuple(
            (along_x, along_y)
            for along_x, along_y in _GROUPS
            if min(y, lines) >= 8 * along_x and min(x, lines) >= 8 * along_y
        )

    def obstacle(self, target: Target) -> str | None:
        if target.capability == 90:
            return None
        return f"wgmma needs a Hopper GPU (sm_90), not {target.architecture}"

    def kernel(self, x: Form, y: Form) -> Kernel | None:
        if min(x.alignment, y.alignment) < 16:
            return None
        if self.splits:
            return self._instance("split" if x.is_split else "splitting")
        if self.math == "tf32x3":
            return self._instance("parts")
        if self.element.size in (2, 8):
            return self._instance("shared")
        if not (y.k_major or self.has_converter):
            return None
        if x.k_major:
            return self._instance("shared")
        is_worth_transposing = self.consumers > 1 and self.strips == 1  # else packing does as well
        if is_worth_transposing and self.tile.x % self.tile.depth == 0:
            return self._instance("registers")
        return None

    def _instance(self, feed: str) -> Kernel:
        policy = (
            "gemm::tf32" if self.math.startswith("tf32") else self.element.cuda,
            self.kind.output.cuda,
            f"gemm::wgmma::Feed::{feed}",
            self.consumers,
            self.strips,
            self.tile.y,
            self.stages,
            self.staging_kib,
            f"gemm::wgmma::Division::{self.division}",
        )
        entry = f"gemm::wgmma::gemm<gemm::wgmma::Policy<{', '.join(map(str, policy))}>>"
        return Kernel(KERNEL_SOURCES / "wgmma" / "gemm.cu", entry)


def entry(
    kind: Kind, math: str, x: int, y: int, stages: int, staging_kib: int, suffix: str = ""
) -> WgmmaEntry:
    promotes = math in ("fp16x3", "tf32x3", "fp8")
    if suffix == "_alternating":
        division, consumers, strips = "tiles", 2, x // STRIP_ROWS
    elif x == STRIP_ROWS and (y <= 64 or promotes):
        division, consumers, strips = "steps", 2, 1
    else:
        strips = 2 if x == 256 else 1
        division, consumers = "rows", x // STRIP_ROWS // strips
    trades_registers = consumers > 1 and (strips + promotes) * y * kind.scalar.size > 512
    has_converter = math.startswith("tf32") and y <= 128 and division != "tiles"
    return WgmmaEntry(
        kind=kind,
        name=f"wgmma_{_PREFIXES.get(math, '')}{x}x{y}{suffix}",
        math=math,
        tile=Tile(x, y, ROW_BYTES // (2 if math == "fp16x3" else kind.input.size)),
        stages=stages,
        threads=consumers * 128 + (128 if trades_registers or has_converter else 32),
        consumers=consumers,
        strips=strips,
        division=division,
        has_converter=has_converter,
        staging_kib=staging_kib,
        alternates=division == "tiles",
        steps_at_once=consumers if division == "steps" else 1,
    )


# Rows of X, rows of Y, stages, and KiB of staging for each consumer. A `_shallow` kernel trades a
# stage for staging, so that more of a tile is stored while the next is multiplied. For
# `_alternating`, see wgmma/policy.cuh.
type _Shape = tuple[int, int, int, int] | tuple[int, int, int, int, str]
_COMMON: tuple[_Shape, ...] = ((128, 128, 5, 33), (128, 32, 8, 9), (64, 32, 12, 9), (64, 16, 12, 9))
_PLAIN: tuple[_Shape, ...] = (
    (128, 256, 4, 17),
    (192, 192, 4, 9),
    (128, 192, 4, 33, "_alternating"),
    *_COMMON,
)
_ONE_STRIP: tuple[_Shape, ...] = ((64, 128, 8, 17), (64, 64, 12, 17))
_SQUARE_ALTERNATING: _Shape = (128, 128, 5, 33, "_alternating")
_HALF_SQUARE: _Shape = (128, 64, 8, 17)
# Each shape adds a second or two to an install, so a kind lacks those that it would seldom use.
_SHAPES: dict[tuple[str, str], tuple[_Shape, ...]] = {
    ("sgemm", "fp16x3"): (
        (128, 128, 3, 15),
        (128, 128, 2, 33, "_shallow"),
        (128, 64, 4, 9),
    ),
    ("sgemm", "tf32x3"): (
        (128, 128, 4, 17),
        (128, 96, 5, 9),
        (128, 64, 6, 17),
        (64, 64, 8, 17),
        (64, 32, 12, 9),
        (64, 16, 12, 9),
    ),
    ("dgemm", "fp64"): (
        (256, 64, 4, 33),
        (128, 64, 6, 33, "_alternating"),
        (128, 64, 6, 33),
        (64, 32, 14, 17),
        (64, 16, 20, 9),
    ),
    ("hgemm", "fp16"): (*_PLAIN, *_ONE_STRIP),
    ("wgemm", "fp16"): (*_PLAIN, *_ONE_STRIP, _SQUARE_ALTERNATING),
    ("bf16gemm", "bf16"): (*_PLAIN, *_ONE_STRIP),
    ("igemm", "int8"): (*_PLAIN, _SQUARE_ALTERNATING, _HALF_SQUARE),
    ("tf32gemm", "tf32"): (*_PLAIN, *_ONE_STRIP, _HALF_SQUARE),
    ("fp8gemm", "fp8"): (
        (256, 128, 4, 17),
        (128, 192, 4, 17),
        (128, 160, 5, 17),
        (64, 128, 6, 33),
        _HALF_SQUARE,
        *_COMMON,
    ),
}
ENTRIES = tuple(
    entry(KINDS[kind], math, *shape) for (kind, math), shapes in _SHAPES.items() for shape in shapes
)
