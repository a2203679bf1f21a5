"""The mma family: cp.async, ldmatrix and mma.sync. See kernels_cu/mma."""

from dataclasses import dataclass
from typing import ClassVar

from gemm_cli.device.interface import Kernel, Target
from gemm_cli.kernels.entry import Entry, Form, Tile
from gemm_cli.problem import KINDS
from gemm_cli.resources import KERNEL_SOURCES


@dataclass(frozen=True)
class MmaEntry(Entry):
    family: ClassVar[str] = "mma"

    warp_tile: tuple[int, int]  # a warp's rows of X and of Y
    blocks: int
    specialised: bool  # instances for aligned and for misaligned operands, not a test at run time

    @property
    def shared_bytes(self) -> int:
        x, y, depth = self.tile
        panels = self.stages * (x + y) * depth * self.kind.input.size
        return max(panels, x * y * self.kind.scalar.size + 16 * max(x, y))

    @property
    def resident_blocks(self) -> int:
        return self.blocks

    @property
    def knows_majors(self) -> bool:
        """Whether each pair of majors has an instance.

        One for all compiles in half the time, but its jumps to code that is not yet cached take up
        to a microsecond. So this is for the tiles that Hopper's shortest problems get.
        """
        area = self.tile.x * self.tile.y
        return self.math != "fp64" and area <= (64 * 64 if self.math == "int8" else 128 * 16)

    def obstacle(self, target: Target) -> str | None:
        needed = 89 if self.math == "fp8" else 80
        return f"needs compute capability {needed / 10}" if target.capability < needed else None

    def kernel(self, x: Form, y: Form) -> Kernel | None:
        alignment = min(x.alignment, y.alignment)
        if alignment < 4:  # the least that cp.async moves
            return None
        if self.tile.x == self.tile.y and x.k_major and not y.k_major:
            return None  # the same work as with X and Y swapped
        is_wide = alignment == 16 and not (x.is_ragged or y.is_ragged)
        copies = ("wide" if is_wide else "narrow") if self.specialised else "either"
        tiling = ", ".join(map(str, (*self.tile, *self.warp_tile, self.stages, self.blocks)))
        arguments = (
            "gemm::tf32" if self.math == "tf32" else self.kind.input.cuda,
            self.kind.output.cuda,
            f"gemm::mma::Tiling<{tiling}>",
            *(form.major(self.knows_majors) for form in (x, y)),
            f"gemm::mma::Copies::{copies}",
        )
        return Kernel(
            KERNEL_SOURCES / "mma" / "kernel.cu", f"gemm::mma::kernel<{', '.join(arguments)}>"
        )


def entry(
    kind_name: str,
    shape: tuple[int, int],
    warp_tile: tuple[int, int],
    stages: int,
    blocks: int,
    step_bytes: int = 128,
    specialised: bool = False,
) -> MmaEntry:
    """A step takes `step_bytes` of each row."""
    kind = KINDS[kind_name]
    tile = Tile(*shape, step_bytes // kind.input.size)
    emulated = kind_name == "sgemm"
    math = "tf32x3" if emulated else kind.math
    name = f"mma_{math}_{tile.x}x{tile.y}" if emulated else f"mma_{tile.x}x{tile.y}"
    threads = 32 * tile.x * tile.y // (warp_tile[0] * warp_tile[1])
    return MmaEntry(kind, name, math, tile, stages, threads, warp_tile, blocks, specialised)


def _usual_tilings(kind: str) -> tuple[MmaEntry, ...]:
    return (
        entry(kind, (128, 128), (64, 32), stages=3, blocks=1),
        entry(kind, (64, 64), (32, 32), stages=4, blocks=2),
        entry(kind, (128, 16), (32, 16), stages=5, blocks=2),
    )


ENTRIES: tuple[MmaEntry, ...] = (
    entry("dgemm", (128, 128), (64, 32), stages=4, blocks=1, specialised=True),
    entry("dgemm", (64, 64), (32, 32), stages=4, blocks=3, specialised=True),
    entry("dgemm", (32, 32), (16, 16), stages=4, blocks=3, step_bytes=256),
    entry("dgemm", (64, 16), (16, 16), stages=4, blocks=2, step_bytes=256),
    entry("sgemm", (128, 64), (32, 32), stages=4, blocks=1),
    entry("sgemm", (32, 32), (16, 16), stages=4, blocks=3, step_bytes=256),
    entry("sgemm", (64, 16), (16, 16), stages=5, blocks=2, step_bytes=256),
    *_usual_tilings("igemm"),
    entry("fp8gemm", (128, 64), (32, 32), stages=4, blocks=1),
    *_usual_tilings("fp8gemm")[1:],
    *_usual_tilings("tf32gemm"),
    *_usual_tilings("hgemm"),
    *_usual_tilings("wgemm"),
    *_usual_tilings("bf16gemm"),
)
