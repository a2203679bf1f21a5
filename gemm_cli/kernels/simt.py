"""The simt family: register tiles on the ordinary cores. See kernels_cu/simt."""

from dataclasses import dataclass
from typing import ClassVar

from gemm_cli.device.interface import Kernel, Target
from gemm_cli.kernels.entry import Entry, Form, Tile
from gemm_cli.problem import KINDS
from gemm_cli.resources import KERNEL_SOURCES


@dataclass(frozen=True)
class SimtEntry(Entry):
    family: ClassVar[str] = "simt"

    thread_tile: tuple[int, int]  # a thread's rows of X and of Y
    unroll: int  # pairs of words in the innermost loop
    blocks: int
    specialised: bool  # an instance for each pair of majors, instead of tests at run time

    @property
    def shared_bytes(self) -> int:
        x, y, depth = self.tile
        word, scalar = max(4, self.kind.input.size), self.kind.scalar.size
        run = 16 // word  # also the padding, of panels and of patches
        panels = self.stages * depth * self.kind.input.size * (x + y + 2 * run)
        patch_y = y // max(1, self.thread_tile[1] // run)
        return max(panels, (x * patch_y + run * max(x, patch_y)) * scalar)

    @property
    def resident_blocks(self) -> int:
        return self.blocks

    @property
    def packed_form(self) -> Form:
        """It transposes a k-major operand in each block, where the pack kernel does so once."""
        return Form(k_major=False, alignment=16)

    def obstacle(self, target: Target) -> str | None:
        return "needs compute capability 7.5" if target.capability < 75 else None

    def kernel(self, x: Form, y: Form) -> Kernel:
        tiling = ", ".join(map(str, (*self.tile, *self.thread_tile, self.unroll, self.blocks)))
        arguments = (
            self.kind.input.cuda,
            self.kind.output.cuda,
            f"gemm::simt::Tiling<{tiling}>",
            *(form.major(self.specialised) for form in (x, y)),
        )
        return Kernel(
            KERNEL_SOURCES / "simt" / "kernel.cu", f"gemm::simt::kernel<{', '.join(arguments)}>"
        )


def entry(
    kind_name: str,
    name: str,
    shape: tuple[int, int],
    thread_tile: tuple[int, int],
    words: int,
    blocks: int,
    unroll: int = 1,
    specialised: bool = False,
) -> SimtEntry:
    """A step is `words` multiply-adds deep; one of them takes two halves or four bytes of k."""
    kind = KINDS[kind_name]
    tile = Tile(*shape, words * max(1, 4 // kind.input.size))
    threads = tile.x * tile.y // (thread_tile[0] * thread_tile[1])
    return SimtEntry(
        kind, f"simt_{name}", kind.math, tile, 2, threads, thread_tile, unroll, blocks, specialised
    )


def _lesser_tilings(kind: str, words: int, blocks: int) -> tuple[SimtEntry, ...]:
    return (
        entry(kind, "small", (16, 16), (2, 2), 16, 8),
        entry(kind, "medium", (32, 32), (4, 4), words, 2 * blocks),
        entry(kind, "large", (64, 64), (8, 4), words, blocks),
        entry(kind, "tall", (128, 32), (8, 4), words, blocks),
        entry(kind, "wide", (32, 128), (4, 8), words, min(blocks, 3)),  # four would spill
    )


ENTRIES: tuple[SimtEntry, ...] = (
    *_lesser_tilings("sgemm", words=16, blocks=4),
    entry("sgemm", "huge", (128, 128), (16, 8), 16, 2, specialised=True),
    *_lesser_tilings("dgemm", words=8, blocks=2),
    entry("dgemm", "huge", (128, 128), (8, 8), 8, 1),
    *_lesser_tilings("hgemm", words=16, blocks=3),
    entry("hgemm", "huge", (128, 128), (8, 8), 16, 1),
    *_lesser_tilings("igemm", words=16, blocks=3),
    entry("igemm", "huge", (128, 128), (8, 8), 8, 1),
)
