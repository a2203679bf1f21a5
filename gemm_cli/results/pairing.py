"""Which old row is to be compared with which new one."""

import numpy as np
import pandas as pd

from gemm_cli.errors import InputError
from gemm_cli.results.reading import group_numbers
from gemm_cli.results.record import BASELINES, FAULTS, PROBLEM_COLUMNS

CONDITIONS = ("gpu", "timing", "timer", "data")  # times under different ones say nothing
PICK = -1  # stands for the planner's pick among the kernels' numbers
_KEY = ["problem", "identity"]
_EXACT_DIGITS = 12  # a spreadsheet keeps 15 digits of alpha and beta


def pair(old: pd.DataFrame, new: pd.DataFrame, same_conditions: bool) -> pd.DataFrame:
    """A row for each problem and kernel that either side has.

    It has `problem` (a number), `identity`, `cublas` and, ending in `_old` and `_new`: `row` (the
    place in that side's table), `passed`, `fault`, `time`, `low`, `high`, `speedup` and
    `baseline_spread`. What a side lacks is NaN.
    """
    columns = list(PROBLEM_COLUMNS)
    if same_conditions:
        _check_conditions(old, new)
        columns += CONDITIONS
    wanted = [*columns, "provider", "kernel"]
    both = pd.concat([old[wanted], new[wanted]], ignore_index=True)
    for scalar in ("alpha", "beta"):
        codes, distinct = pd.factorize(both[scalar])
        both[scalar] = np.array([float(f"{value:.{_EXACT_DIGITS}g}") for value in distinct])[codes]
    keys = pd.DataFrame(
        {
            "problem": group_numbers(both, columns),
            "identity": group_numbers(both, ["provider", "kernel"]),
        }
    )
    sides = _side(old, keys[: len(old)]), _side(new, keys[len(old) :].reset_index(drop=True))
    pairs = sides[0].merge(sides[1], on=_KEY, how="outer", suffixes=("_old", "_new"))
    for flag in ("passed", "fault", "auto", "cublas"):
        for side in ("old", "new"):
            pairs[f"{flag}_{side}"] = pairs[f"{flag}_{side}"] == 1
    pairs["cublas"] = pairs["cublas_old"] | pairs["cublas_new"]
    return pairs[~_redundant(pairs)].reset_index(drop=True)


def _check_conditions(old: pd.DataFrame, new: pd.DataFrame) -> None:
    for column in CONDITIONS:
        before, after = (sorted(set(side[column].unique()) - {""}) for side in (old, new))
        if before != after:
            raise InputError(
                f"times cannot be compared: {column} is {' and '.join(map(repr, before))} in the "
                f"old results, and {' and '.join(map(repr, after))} in the new. Give --by speedup "
                "to compare each side's speed-ups over its own cuBLAS"
            )


def _side(table: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """The planner's pick is there twice: under its name, and as the pick."""
    passed = table["status"] == "passed"
    time = table["time_us"].where(passed)
    rows = keys.assign(
        row=np.arange(len(table)),
        passed=passed * 1,
        fault=table["status"].isin(FAULTS) * 1,
        auto=table["auto"] * 1,
        cublas=table["provider"].isin(BASELINES) * 1,
        time=time,
        low=np.fmin(table["time_low_us"].where(passed), time),
        high=np.fmax(table["time_high_us"].where(passed), time),
        speedup=table["speedup"].where(passed),
    )
    rows = pd.concat([rows, rows[rows["auto"] == 1].assign(identity=PICK)], ignore_index=True)
    if rows.duplicated(_KEY).any():
        rows = _merge_repeats(rows)
    faster = rows[rows["cublas"] == 1].sort_values("time").drop_duplicates("problem")
    spread = ((faster["high"] - faster["low"]) / (2 * faster["time"])).set_axis(faster["problem"])
    return rows.assign(baseline_spread=rows["problem"].map(spread).fillna(0))


def _merge_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Repeated runs give their median, their widest interval and their worst status."""
    worst_first = rows.sort_values(["fault", "passed"], ascending=[False, True], kind="stable")
    return worst_first.groupby(_KEY, sort=False, as_index=False).agg(
        {
            **dict.fromkeys(("row", "passed", "fault", "cublas"), "first"),
            **{"auto": "min", "time": "median", "low": "min", "high": "max", "speedup": "median"},
        }
    )


def _redundant(pairs: pd.DataFrame) -> pd.Series:
    """Pairs that say what another pair says, or that a change of pick alone has left unmatched."""
    by_name = pairs["identity"] != PICK
    has_old, has_new = pairs["row_old"].notna(), pairs["row_new"].notna()
    only_picks = (pairs["auto_old"] | ~has_old) & (pairs["auto_new"] | ~has_new)
    # One side ran no pick, but it did run the other side's pick by name.
    named = pairs[by_name & has_old & has_new]
    stood_in = pairs["row_old"].isin(named["row_old"]) & ~has_new
    stood_in |= pairs["row_new"].isin(named["row_new"]) & ~has_old
    return (by_name & only_picks) | (~by_name & stood_in)
