"""The regression gate: a verdict on each pair of an old and a new row."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from gemm_cli.errors import InputError
from gemm_cli.results.criteria import Criteria
from gemm_cli.results.pairing import CONDITIONS, pair
from gemm_cli.results.reading import Results, read_results
from gemm_cli.results.record import PROBLEM_COLUMNS

_COLUMNS = (
    *PROBLEM_COLUMNS,
    *CONDITIONS,
    *("math", "detail", "time_low_us", "time_high_us", "samples", "throttled"),
    *("driver", "cublas_version", "version"),
)


class Verdict(StrEnum):
    BROKEN = "broken"  # it passed and does not now, or it has begun to fail
    MISSING_PROBLEM = "missing problem"
    MISSING_KERNEL = "missing kernel"
    SLOWER = "slower"
    SLOWER_CUBLAS = "slower cuBLAS"
    STILL_FAILING = "still failing"
    FIXED = "fixed"
    ADDED = "added"
    FASTER = "faster"
    UNCHANGED = "unchanged"
    IGNORED = "ignored"  # it ran on neither side, or is one more row of a missing problem


REGRESSIONS = (Verdict.BROKEN, Verdict.MISSING_PROBLEM, Verdict.MISSING_KERNEL, Verdict.SLOWER)


@dataclass(frozen=True)
class Comparison:
    old: Results
    new: Results
    criteria: Criteria
    # The columns of `pair`, and: `ratio` (above 1 is worse), `noise` (a share of it), `verdict`.
    pairs: pd.DataFrame

    def having(self, *verdicts: Verdict) -> pd.DataFrame:
        return self.pairs[self.pairs["verdict"].isin(verdicts)]

    @property
    def exit_status(self) -> int:
        return 1 if len(self.having(*REGRESSIONS)) else 0


def compare(old_source: str, new_source: str, criteria: Criteria) -> Comparison:
    """Each source is a file, a folder or a pattern."""
    old, new = (read_results([source], _COLUMNS) for source in (old_source, new_source))
    pairs = pair(old.table, new.table, same_conditions=criteria.by == "time")
    shared = _in_problem(pairs, pairs["row_old"].notna())
    shared &= _in_problem(pairs, pairs["row_new"].notna())
    if not shared.any():
        raise InputError(f"{old_source} and {new_source} share no problem: nothing was compared")
    pairs["ratio"], pairs["noise"] = _change(pairs, criteria)
    pairs["verdict"] = _verdicts(pairs, shared, criteria)
    comparison = Comparison(old, new, criteria, pairs)
    if comparison.exit_status == 0:
        _check_something_was_compared(pairs, criteria)
    return comparison


def _in_problem(pairs: pd.DataFrame, chosen: pd.Series) -> pd.Series:
    """Whether a pair's problem has a pair that is `chosen`."""
    return pairs["problem"].isin(pairs["problem"][chosen])


def _change(pairs: pd.DataFrame, criteria: Criteria) -> tuple[pd.Series, pd.Series]:
    """The independent uncertainties add in quadrature."""
    old, new = pairs["time_old"], pairs["time_new"]
    ratio = new / old
    if criteria.by == "speedup":
        ratio = (pairs["speedup_old"] / pairs["speedup_new"]).mask(pairs["cublas"])
    worse = ratio > 1  # only the half of each interval that faces the other can explain the gap
    shares = [
        pairs["high_old"].where(worse, pairs["low_old"]) / old - 1,
        pairs["low_new"].where(worse, pairs["high_new"]) / new - 1,
        criteria.jitter_us / np.minimum(old, new),
    ]
    if criteria.by == "speedup":
        baseline = np.minimum(old * pairs["speedup_old"], new * pairs["speedup_new"])
        shares += [pairs["baseline_spread_old"], pairs["baseline_spread_new"]]
        shares.append(criteria.jitter_us / baseline)
    return ratio, (pd.concat(shares, axis=1) ** 2).sum(axis=1) ** 0.5


def _verdicts(pairs: pd.DataFrame, shared: pd.Series, criteria: Criteria) -> pd.Series:
    has_old, has_new = pairs["row_old"].notna(), pairs["row_new"].notna()
    passed_old, passed_new = pairs["passed_old"], pairs["passed_new"]
    limit = 1 + criteria.threshold + pairs["noise"]
    slower = pairs["ratio"] > limit
    gone = has_old & ~shared
    # Where cuBLAS is all that was timed, it is what the user is watching.
    only_baseline = pairs["cublas"] & _in_problem(pairs, ~pairs["cublas"] & pairs["ratio"].notna())
    lost_time = pairs["time_old"].notna() & pairs["time_new"].isna() & (criteria.by == "time")
    rules = [  # the first that holds
        (gone & ~pairs["problem"].duplicated(), Verdict.MISSING_PROBLEM),
        (gone, Verdict.IGNORED),
        (pairs["fault_old"] & pairs["fault_new"], Verdict.STILL_FAILING),
        (passed_old & ~has_new, Verdict.MISSING_KERNEL),
        (pairs["fault_new"] | (passed_old & (~passed_new | lost_time)), Verdict.BROKEN),
        (~passed_new, Verdict.IGNORED),
        (pairs["fault_old"], Verdict.FIXED),
        (~passed_old, Verdict.ADDED),
        (slower & only_baseline & (not criteria.gate_cublas), Verdict.SLOWER_CUBLAS),
        (slower, Verdict.SLOWER),
        (1 / pairs["ratio"] > limit, Verdict.FASTER),
    ]
    names = list(Verdict)
    codes = np.select(
        [holds for holds, _ in rules],
        [names.index(verdict) for _, verdict in rules],
        names.index(Verdict.UNCHANGED),
    )
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(names)), pairs.index)


def _check_something_was_compared(pairs: pd.DataFrame, criteria: Criteria) -> None:
    if not (pairs["passed_old"] & pairs["passed_new"]).any():
        raise InputError("no kernel passed on both sides: nothing was compared")
    timed = pairs["time_old"].notna().any() or pairs["time_new"].notna().any()
    if timed and pairs["ratio"].isna().all():
        measure = "a time" if criteria.by == "time" else "a speed-up over cuBLAS"
        raise InputError(f"no kernel has {measure} on both sides: nothing was compared")
