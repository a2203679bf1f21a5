"""What the operands hold in each pass. docs/verification.md tabulates it."""

import ctypes
import hashlib
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from gemm_cli.problem import BF16, FP16, Element, Problem

_PRECISION_TERMS = 16  # the non-zeros in a row of op(A), in the precision pass
_NORMAL_PEAK = 5.8  # the generator's largest
_EXACT_ALPHA, _EXACT_BETA, _EXACT_ADDEND = 2, -3, 2  # the last is C's and the bias's largest
# Sums of whole numbers up to these are exact in C's type, and so in any order and in any slices.
# The others have fp32 sums at the least; two bits are left for tensor cores' alignment.
_EXACT_LIMITS = {FP16: 2048, BF16: 256}
_WIDE_EXACT_LIMIT = 2**22


class Stagger(NamedTuple):
    """Which elements are non-zero: see support/source.cuh."""

    last: int = 0
    run: int = 1
    period: int = 1
    thinning: int = 1


class SourceArgument(ctypes.Structure):
    _fields_ = (
        ("key", ctypes.c_uint64),
        ("scale", ctypes.c_float),
        ("spread", ctypes.c_float),
        ("lowest", ctypes.c_int),
        ("count", ctypes.c_int),
        ("is_signed", ctypes.c_int),
        ("is_whole", ctypes.c_int),
        ("stagger", ctypes.c_int * len(Stagger._fields)),
        ("lines_are_inner", ctypes.c_int),
    )


@dataclass(frozen=True)
class Source:
    """A distribution: `scale` times one of `magnitudes`, or, with none, times a normal number."""

    magnitudes: range = range(0)
    scale: float = 1.0
    spread: float = 0.0  # a normal number is multiplied by exp(spread · another)
    is_signed: bool = True
    is_whole: bool = False
    stagger: Stagger = Stagger()  # noqa: RUF009 (it is immutable)
    key: int = 0

    @property
    def peak(self) -> float:
        if self.magnitudes:
            return abs(self.scale) * self.magnitudes[-1]
        return abs(self.scale) * _NORMAL_PEAK * math.exp(self.spread * _NORMAL_PEAK)

    def largest_sum(self, terms: int) -> float:
        """Of that many products: the largest one, plus the sum's mean, plus 8 deviations."""
        if self.magnitudes:
            mean_square = self.peak**2 / 2  # at most, of those that start at 0
        else:
            mean_square = self.scale**2 * math.exp(2 * self.spread**2)
        mean = 0 if self.is_signed else self.peak**2 / 4
        return min(terms * self.peak**2, self.peak**2 + terms * mean + 8 * terms**0.5 * mean_square)

    def scaled(self, factor: float) -> Source:
        return replace(self, scale=self.scale * factor)

    def argument(self, lines_are_inner: bool) -> SourceArgument:
        return SourceArgument(
            self.key,
            self.scale,
            self.spread,
            self.magnitudes.start,
            len(self.magnitudes),
            self.is_signed,
            self.is_whole,
            tuple(self.stagger),
            lines_are_inner,
        )


class Sources(NamedTuple):
    a: Source
    b: Source
    c: Source
    bias: Source


@dataclass(frozen=True)
class Pass:
    """A problem with data to try candidates on."""

    name: str
    problem: Problem
    sources: Sources
    terms: int  # the most non-zero products in one sum
    is_exact: bool = False
    cancels: bool = False  # its sums are of many like-sized terms with random signs

    def keyed(self, seed: int) -> Pass:
        """With numbers of its own for each operand, pass and seed."""

        def key(operand: str) -> int:
            label = f"{seed} {self.name} {operand}".encode()
            return int.from_bytes(hashlib.blake2b(label, digest_size=8).digest())

        sources = self.sources._asdict().items()
        keyed = Sources(*(replace(source, key=key(operand)) for operand, source in sources))
        return replace(self, sources=keyed)


def exact_pass(problem: Problem, seed: int) -> Pass:
    """Whole numbers whose sums are exact in any order."""
    alpha = problem.alpha if problem.alpha in (0, 1) else _EXACT_ALPHA
    beta = problem.beta if problem.beta in (0, 1) else _EXACT_BETA
    limit = _EXACT_LIMITS.get(problem.kind.output, _WIDE_EXACT_LIMIT)
    budget = int((limit - _EXACT_ADDEND * (abs(beta) + problem.bias)) // max(alpha, 1))
    largest = max(1, min(4, math.isqrt(budget // problem.k)))
    factor = Source(range(1, largest + 1), is_whole=True)
    addend = Source(range(1, _EXACT_ADDEND + 1), is_whole=True)
    a, b = (replace(factor, stagger=stagger) for stagger in _share_out(problem, budget))
    return Pass(
        "exact pass",
        replace(problem, alpha=float(alpha), beta=float(beta)),
        Sources(a, b, addend, addend),
        terms=min(problem.k, budget),
        is_exact=True,
    ).keyed(seed)


def _share_out(problem: Problem, terms: int) -> tuple[Stagger, Stagger]:
    """Deals k out among a block of C's elements, so that none sums more than `terms` of it.

    The block is as square as C allows, so that a single tile sees every k. Only where all of C is
    too small does some of k go unused.
    """
    shares = math.ceil(problem.k / terms)
    rows = min(problem.m, max(math.isqrt(shares), math.ceil(shares / problem.n)))
    columns = min(problem.n, math.ceil(shares / rows))
    thinning = math.ceil(shares / (rows * columns)) | 1  # odd, to reach every place in a k-tile
    last = problem.k - 1
    return Stagger(last, thinning, rows, thinning), Stagger(last, thinning * rows, columns)


def precision_pass(problem: Problem, seed: int) -> Pass:
    """Full mantissas in short sums.

    A row's non-zeros are neighbours, so split-K cuts a sum in two at most.
    """
    terms = min(problem.k, _PRECISION_TERMS)
    factor, addend = (_full_mantissas(each) for each in (problem.kind.input, problem.kind.output))
    sources = _in_range(problem, factor, addend, terms * factor.peak**2)
    stagger = Stagger(problem.k - 1, _PRECISION_TERMS, math.ceil(problem.k / _PRECISION_TERMS))
    sources = sources._replace(a=replace(sources.a, stagger=stagger))
    return Pass("precision pass", problem, sources, terms).keyed(seed)


def _full_mantissas(element: Element) -> Source:
    bits = min(element.precision, 24)  # the generator adds the rest of fp64's
    return Source(range(2 ** (bits - 1), 2**bits), 1.0 if element.is_integer else 2.0**-bits)


def data_pass(problem: Problem, data: str, seed: int) -> Pass:
    """The data that is timed."""
    source = _distribution(data, problem.kind.input)
    sources = _in_range(problem, source, source, source.largest_sum(problem.k))
    cancels = source.is_signed and not source.spread
    return Pass("data pass", problem, sources, problem.k, cancels=cancels).keyed(seed)


def last_pass(timed: Pass, seed: int) -> Pass:
    """Other numbers of the same kind. A's sign turns too: all positive sums are much alike."""
    sources = timed.sources._replace(a=timed.sources.a.scaled(-1))
    return replace(timed, name="last timed launch", sources=sources).keyed(seed)


def _distribution(data: str, element: Element) -> Source:
    unit = 128 if element.is_integer else 1
    uniform = Source(range(2**24), unit * 2.0**-24)
    has_range = element.largest > 1e38
    return {
        "normal": Source(scale=32 if element.is_integer else 1),
        "uniform": uniform,
        "positive": replace(uniform, is_signed=False),
        "wide": Source(scale=8 if element.is_integer else 1, spread=6 if has_range else 1),
        "integers": Source(range(3), is_whole=True),
        "zeros": Source(range(1), is_signed=False, is_whole=True),
    }[data]


def _in_range(problem: Problem, factor: Source, addend: Source, largest_sum: float) -> Sources:
    """Scales down, by powers of two, whatever could make C overflow."""
    room = problem.kind.output.largest

    def halvings(largest: float, scalar: float, share: float) -> int:
        return max(0, math.frexp(largest / (share * room / max(abs(scalar), 1)))[1])

    both = halvings(largest_sum, problem.alpha, 1 / 2)
    return Sources(
        factor.scaled(0.5 ** (both // 2)),
        factor.scaled(0.5 ** (both - both // 2)),
        addend.scaled(0.5 ** halvings(addend.peak, problem.beta, 1 / 4)),
        addend.scaled(0.5 ** halvings(addend.peak, 1, 1 / 8)),
    )
