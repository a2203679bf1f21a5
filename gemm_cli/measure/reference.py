"""The FP64 reference, and C's comparison with it, a panel at a time."""

import ctypes
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemm_cli.measure.bounds import Bound
from gemm_cli.measure.data import Source, SourceArgument
from gemm_cli.measure.matrices import (
    Matrices,
    MatricesArgument,
    Place,
    Region,
    Walker,
    cut,
    support_kernel,
)
from gemm_cli.measure.products import Multiply, shaped
from gemm_cli.measure.tally import Tally, read_report
from gemm_cli.problem import EPILOGUES, FP64, Problem

WIDEN = support_kernel("widen.cu", "widen_panel")
COMPARE = support_kernel("compare.cu", "compare")

LARGEST_READ = 2**20  # elements that `read` brings to the host at once
_SHALLOWEST = 256  # a product of thinner panels would spend its time adding to the result


class Capacity(NamedTuple):
    """The most elements in a panel. There are two of each, in FP64: 1.875 GiB in all."""

    factor: int = 2**24
    product: int = 13 * 2**23


@dataclass(frozen=True)
class Panels:
    shape: tuple[int, int, int]  # of C's: batches, rows, columns
    depth: int

    @classmethod
    def of(cls, problem: Problem, capacity: Capacity) -> Panels:
        lines = max(1, capacity.factor // min(problem.k, _SHALLOWEST))
        rows = min(problem.m, lines, capacity.product)
        columns = min(problem.n, lines, capacity.product // rows)
        longer = max(rows, columns)
        batches = min(problem.batch, lines // longer, capacity.product // (rows * columns))
        return cls((batches, rows, columns), min(problem.k, capacity.factor // (batches * longer)))

    def sizes(self) -> dict[str, int]:
        batches, rows, columns = self.shape
        return {
            "left": FP64.size * max(batches * rows * self.depth, LARGEST_READ),
            "right": FP64.size * batches * columns * self.depth,
            "product": FP64.size * math.prod(self.shape),
            "magnitude": FP64.size * math.prod(self.shape),
            "differences": ctypes.sizeof(Differences),
        }


@dataclass(frozen=True)
class Expectation:
    """What C should hold."""

    a: Matrices
    b: Matrices
    c: Matrices
    bias: Matrices | None
    initial: Source
    filler: int  # the bits that C held instead, if beta is 0
    alpha: float
    beta: float
    epilogue: str
    bound: Bound
    needs_magnitude: bool


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("c", MatricesArgument),
        ("bias", MatricesArgument),
        ("product", MatricesArgument),
        ("magnitude", ctypes.c_uint64),
        ("origin", Place),
        ("initial", SourceArgument),
        ("filler", ctypes.c_uint64),
        ("alpha", ctypes.c_double),
        ("beta", ctypes.c_double),
        ("activation", ctypes.c_int),
        ("replaces_product", ctypes.c_int),
        ("bound", ctypes.c_double * len(Bound._fields)),
    )


class Differences(ctypes.Structure):
    _fields_ = (
        ("wrong", Tally),
        ("not_numbers", ctypes.c_uint64),
        ("untouched", ctypes.c_uint64),
        ("zeros", ctypes.c_uint64),
        ("error", ctypes.c_double),
    )


class Reference:
    """It keeps its last panel, so where C fits in one, all candidates share one product."""

    def __init__(
        self, walker: Walker, multiply: Multiply, panels: Panels, blocks: dict[str, int]
    ) -> None:
        self._walker, self._device, self._multiply = walker, walker.device, multiply
        self._panels, self._blocks = panels, blocks
        self._held: tuple[Matrices, Matrices, Region] | None = None

    def forget(self) -> None:
        """The operands have changed."""
        self._held = None

    def compare(self, expectation: Expectation, region: Region | None = None) -> Differences:
        report = self._blocks["differences"]
        self._device.fill(report, 0, ctypes.sizeof(Differences))
        for panel in (region or expectation.c.whole).pieces(self._panels.shape):
            self._compare_panel(expectation, panel, replaces_product=False)
        return read_report(self._device, report, Differences)

    def expected(self, expectation: Expectation, region: Region) -> NDArray[np.float64]:
        values = np.empty(region.shape)
        for panel in region.pieces(self._panels.shape):
            product = self._compare_panel(expectation, panel, replaces_product=True)
            self.forget()
            within = (
                slice(span.start - whole.start, span.stop - whole.start)
                for span, whole in zip(panel, region, strict=True)
            )
            values[*within] = self._to_host(product)
        return values

    def read(self, matrices: Matrices, region: Region) -> NDArray[np.float64]:
        return self._to_host(self._widen(matrices.part(region), "left", drops_signs=False))

    def _compare_panel(self, given: Expectation, panel: Region, replaces_product: bool) -> Matrices:
        product, magnitude = (
            Matrices.tight(self._blocks[name], FP64, panel.shape, given.c.row_major)
            for name in ("product", "magnitude")
        )
        if self._held != (given.a, given.b, panel):
            self._compute(given, panel, product, drops_signs=False)
            if given.needs_magnitude:
                self._compute(given, panel, magnitude, drops_signs=True)
            self._held = given.a, given.b, panel
        comparison = _Comparison(
            given.c.argument(),
            given.bias.argument() if given.bias else MatricesArgument(),
            product.argument(),
            magnitude.address if given.needs_magnitude else 0,
            given.c.place(*(span.start for span in panel)),
            given.initial.argument(lines_are_inner=not given.c.row_major),
            given.filler,
            given.alpha,
            given.beta,
            EPILOGUES.index(given.epilogue),
            replaces_product,
            tuple(given.bound),
        )
        report = ctypes.c_uint64(self._blocks["differences"])
        self._walker.bind(COMPARE, product, comparison, report)()
        return product

    def _compute(
        self, given: Expectation, panel: Region, result: Matrices, drops_signs: bool
    ) -> None:
        for depths in cut(given.a.whole.columns, self._panels.depth):
            left = self._widen(given.a.part(panel._replace(columns=depths)), "left", drops_signs)
            right = self._widen(given.b.part(panel._replace(rows=depths)), "right", drops_signs)
            self._multiply(left, right, result, depths.start > 0)

    def _widen(self, panel: Matrices, block: str, drops_signs: bool) -> Matrices:
        wide = Matrices.tight(self._blocks[block], FP64, panel.shape, panel.row_major)
        arguments = panel.argument(), wide.argument(), ctypes.c_int(drops_signs)
        self._walker.bind(WIDEN, panel, *arguments)()
        return wide

    def _to_host(self, wide: Matrices) -> NDArray[np.float64]:
        return shaped(self._device.read(wide.address, math.prod(wide.shape), np.float64), wide)
