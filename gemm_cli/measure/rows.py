"""What is known of each candidate as a problem is measured, and the records that come of it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from gemm_cli.measure.verification import Verdict
from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Candidate
from gemm_cli.results.record import BASELINES

if TYPE_CHECKING:
    from gemm_cli.measure.timing import Timing


@dataclass(eq=False)
class Row:
    """The first of the alternatives stands for the row. Only a baseline has more than one."""

    alternatives: list[Candidate]
    verdict: Verdict = field(default_factory=lambda: Verdict("passed"))  # until it is found out
    timing: Timing | None = None

    @property
    def candidate(self) -> Candidate:
        return self.alternatives[0]

    @property
    def passed(self) -> bool:
        return self.verdict.status == "passed"

    @property
    def launch(self) -> Callable[[], None]:
        assert self.verdict.call
        return self.verdict.call.launch

    def reject(self, status: str, detail: str) -> None:
        self.verdict = Verdict(status, detail, self.verdict.error, self.verdict.math)
        self.timing = None


def rows_of(candidates: Iterable[Candidate]) -> list[Row]:
    rows: dict[str | int, Row] = {}
    for index, candidate in enumerate(candidates):
        key = candidate.provider if candidate.provider in BASELINES else index
        rows.setdefault(key, Row([])).alternatives.append(candidate)
    return list(rows.values())


def survivors(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.passed]


def columns_of(problem: Problem, rows: list[Row]) -> list[dict[str, Any]]:
    """Each row's part of its record."""
    baseline = min(
        (row.timing.time_us for row in rows if row.timing and row.candidate.provider in BASELINES),
        default=None,
    )
    return [_columns(problem, row, baseline) for row in rows]


def _columns(problem: Problem, row: Row, baseline: float | None) -> dict[str, Any]:
    candidate, verdict, timing = row.candidate, row.verdict, row.timing
    columns = {
        "provider": candidate.provider,
        "kernel": candidate.name,
        "auto": candidate.auto,
        "tuned": getattr(candidate, "tuned", False),
        "split_k": candidate.split_k,
        "math": verdict.math,
        "status": verdict.status,
        "detail": verdict.detail,
        "error": verdict.error,
    }
    if not timing:
        return columns
    return {
        **columns,
        **asdict(timing),
        "detail": "; ".join(filter(None, (verdict.detail, timing.detail))),
        "tflops": problem.operations / timing.time_us / 1e6,
        "gbps": problem.bytes_moved / timing.time_us / 1e3,
        "speedup": baseline and baseline / timing.time_us,
    }
