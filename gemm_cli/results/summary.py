"""What a run came to. It is gathered a row at a time, in constant memory and without pandas."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gemm_cli.problem import KINDS
from gemm_cli.results.record import BASELINES, FAULTS, Record

PICK = "planner's pick"
LISTED_FAULTS = 10
LISTED_WORST = 5


class Setup(NamedTuple):
    """The conditions of a measurement. Speed-ups from different ones are never averaged."""

    gpu: str
    timing: str
    timer: str
    data: str
    native: bool

    def __str__(self) -> str:
        words = [self.gpu, f"{self.timing} timing", self.timer, f"{self.data} data"]
        return ", ".join(filter(None, words)) + (", native math" if self.native else "")


class Series(NamedTuple):
    """One kernel, or the planner's pick whatever its name, under one setup."""

    setup: Setup
    name: str
    provider: str


def setup_of(record: Record) -> Setup:
    native = "math=native" in record.options
    return Setup(record.gpu, record.timing, record.timer, record.data, native)


def series_of(record: Record) -> Series:
    return Series(setup_of(record), PICK if record.auto else record.kernel, record.provider)


@dataclass
class Speedups:
    count: int = 0
    without_baseline: int = 0  # timed problems that cuBLAS cannot run
    lowest: float = math.inf
    highest: float = 0.0
    _logarithms: float = 0.0

    def add(self, speedup: float | None) -> None:
        if not speedup:
            self.without_baseline += 1
            return
        self.count += 1
        self.lowest = min(self.lowest, speedup)
        self.highest = max(self.highest, speedup)
        self._logarithms += math.log(speedup)

    @property
    def mean(self) -> float | None:
        """The geometric mean."""
        return math.exp(self._logarithms / self.count) if self.count else None


@dataclass
class Standing:
    """How one series stands against cuBLAS."""

    overall: Speedups = field(default_factory=Speedups)
    by_kind: dict[str, Speedups] = field(default_factory=lambda: defaultdict(Speedups))
    by_class: dict[tuple[str, str], Speedups] = field(default_factory=lambda: defaultdict(Speedups))
    worst: list[Record] = field(default_factory=list)
    # For each kind, any arithmetic that ran in place of its own, such as fp16x3 for fp32.
    emulated: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, record: Record) -> None:
        self.overall.add(record.speedup)
        self.by_kind[record.kind].add(record.speedup)
        if record.provider == "gemm" and record.math not in ("", KINDS[record.kind].math):
            self.emulated[record.kind].add(record.math)
        if record.problem_class:
            self.by_class[record.problem_class, record.kind].add(record.speedup)
        if record.speedup:
            bisect.insort(self.worst, record, key=lambda row: row.speedup or 0)
            del self.worst[LISTED_WORST:]


class Summary:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.faults: list[Record] = []  # the first few
        self.throttled = 0
        self.timed_setups: dict[Setup, None] = {}  # an ordered set
        self._standings: dict[Series, Standing] = defaultdict(Standing)
        self._picked: set[Setup] = set()
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self.statuses[record.status] += 1
            self.throttled += bool(record.throttled)
            if record.status in FAULTS and len(self.faults) < LISTED_FAULTS:
                self.faults.append(record)
            if record.status != "passed" or not record.time_us:
                continue
            series = series_of(record)
            self.timed_setups[series.setup] = None
            if record.auto:
                self._picked.add(series.setup)
            if record.provider not in BASELINES:
                self._standings[series].add(record)

    @property
    def fault_count(self) -> int:
        return sum(self.statuses[status] for status in FAULTS)

    @property
    def standings(self) -> dict[Series, Standing]:
        """The pick and the user's kernels. Other built-in kernels only where there is no pick."""
        return {
            series: standing
            for series, standing in self._standings.items()
            if series.name == PICK or series.provider == "user" or series.setup not in self._picked
        }

    def label(self, series: Series) -> str:
        return series.name if len(self.timed_setups) == 1 else f"{series.name} ({series.setup})"
