"""A problem's buffers, between guard bands, and how they are filled."""

from collections.abc import Callable
from dataclasses import dataclass

from gemm_cli.measure.data import Pass, Source
from gemm_cli.measure.matrices import Matrices, Walker, support_kernel
from gemm_cli.problem import FP64, INT8, Element, Layout, Problem
from gemm_cli.providers.interface import Operands

FILL = support_kernel("fill.cu", "fill")

GUARD = 2**14  # bytes on either side of a buffer
ORDINARY = 0x3B  # repeated, this byte is a modest number in every type


def poison(element: Element) -> int:
    """The byte that, repeated, is NaN, or an integer that no data holds."""
    return 0x80 if element.is_integer else 0xFF


def filler_bits(byte: int, element: Element) -> int:
    return int.from_bytes(bytes([byte]) * element.size)


def _guarded_size(size: int) -> int:
    return -(-size // GUARD) * GUARD + 2 * GUARD


@dataclass(frozen=True)
class Buffer:
    name: str
    matrices: Matrices

    @property
    def start(self) -> int:
        return self.matrices.address - GUARD

    @property
    def size(self) -> int:
        return _guarded_size(self.matrices.size)

    @property
    def words(self) -> Matrices:
        """All of it, guard bands and padding too, in the widest type."""
        return Matrices.tight(self.start, FP64, (1, GUARD // FP64.size, self.size // GUARD))

    def guard(self, address: int) -> Matrices:
        element = self.matrices.element
        return Matrices.tight(address, element, (1, GUARD // element.size, 1))


def _matrices(problem: Problem, workspace_bytes: int) -> dict[str, tuple[Element, Layout, int]]:
    kind = problem.kind
    length = problem.column_major().m
    described = {
        "A": (kind.input, problem.a, problem.batch),
        "B": (kind.input, problem.b, problem.batch),
        "C": (kind.output, problem.c, problem.batch),
        "the workspace": (INT8, Layout(workspace_bytes, 1, 1, workspace_bytes, workspace_bytes), 1),
    }
    if problem.bias:
        described["the bias"] = (kind.output, Layout(length, 1, 1, length, length), 1)
    return described


def buffer_sizes(problem: Problem, workspace_bytes: int) -> dict[str, int]:
    return {
        name: _guarded_size(Matrices.laid_out(0, *description).size)
        for name, description in _matrices(problem, workspace_bytes).items()
    }


class Buffers:
    def __init__(
        self, walker: Walker, problem: Problem, workspace_bytes: int, blocks: dict[str, int]
    ) -> None:
        self._walker = walker
        buffers = {
            name: Buffer(name, Matrices.laid_out(blocks[name] + GUARD, *description))
            for name, description in _matrices(problem, workspace_bytes).items()
        }
        self.a, self.b, self.c = buffers["A"], buffers["B"], buffers["C"]
        self.bias = buffers.get("the bias")
        self.workspace = buffers["the workspace"]
        self.inputs = [self.a, self.b, *([self.bias] if self.bias else [])]
        self._restore: Callable[[], None] | None = None

    def operands(self, problem: Problem) -> Operands:
        a, b, c, bias, workspace = (
            buffer.matrices.address if buffer else 0
            for buffer in (self.a, self.b, self.c, self.bias, self.workspace)
        )
        return Operands(problem, a, b, c, bias, workspace)

    def stock(self, stage: Pass) -> None:
        """Generates the inputs, with poison all around them. C waits for `reset_output`."""
        sources = stage.sources
        for buffer in self.inputs:
            self._walker.device.fill(buffer.start, poison(buffer.matrices.element), buffer.size)
        self._generator(self.a.matrices, sources.a)()
        self._generator(self.b.matrices.transposed(), sources.b)()
        if self.bias:
            self._generator(self.bias.matrices, sources.bias)()
        self._restore = self._generator(self.c.matrices, sources.c) if stage.problem.beta else None

    def reset_output(self, filler: int) -> None:
        """Sets C and all around it to the filler, and then, unless beta is 0, C to its values."""
        self._walker.device.fill(self.c.start, filler, self.c.size)
        if self._restore:
            self._restore()

    def reset_workspace(self, filler: int, size: int) -> None:
        self._walker.device.fill(self.workspace.start, filler, size + 2 * GUARD)

    def _generator(self, matrices: Matrices, source: Source) -> Callable[[], None]:
        arguments = matrices.argument(), source.argument(lines_are_inner=not matrices.row_major)
        return self._walker.bind(FILL, matrices, *arguments)
