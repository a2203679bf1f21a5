"""Tuning files: for each problem, the kernel and split that were fastest on one GPU model."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gemm_cli.delimited import Header, Row, find_header, read_rows, read_text
from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.results.formats import Format, csv_cell, unguarded
from gemm_cli.results.record import PROBLEM_COLUMNS, Record
from gemm_cli.workloads import profiles, values

FORMAT = 1
LEAST_GAIN = 1.01  # between the ends of two intervals, which do not cover the drift between runs

_REQUIRED = ("format", "gpu", "kind", "m", "n", "k", "kernel", "split_k")
_COLUMNS = (
    *("format", "gpu", *PROBLEM_COLUMNS, "kernel", "split_k"),
    *("math", "timing", "time_us", "planner_kernel", "planner_split_k", "planner_time_us"),
)


def winner(records: list[Record]) -> Record | None:
    """The fastest row that passed, if it beats the planner's pick beyond noise; else that pick."""
    passed = [record for record in records if record.status == "passed"]
    best = min(passed, key=lambda record: record.time_us or 0, default=None)
    pick = next((record for record in passed if record.auto), None)
    if best and pick and (best.time_high_us or 0) * LEAST_GAIN >= (pick.time_low_us or 0):
        return pick
    return best


def _line(records: list[Record]) -> str:
    """The file's row for one problem's search."""
    best = winner(records)
    if not best:
        return ""
    row = best.row() | {"format": FORMAT, "split_k": best.split_k or 1}
    for pick in (record for record in records if record.auto):
        row |= {f"planner_{name}": value for name, value in pick.row().items()}
    row |= {name: round(row[name], 2) for name in ("time_us", "planner_time_us") if row.get(name)}
    return ",".join(csv_cell(row.get(name)) for name in _COLUMNS) + "\n"


TUNING_FILE = Format(",".join(_COLUMNS) + "\n", _line)


def distinct(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each row that a tuning file needs."""
    return list({_key(problem): problem for problem in problems}.values())


def _key(problem: Problem) -> Problem:
    """The scalars change no kernel's speed, but for whether C is read."""
    return replace(problem, alpha=1.0, beta=float(problem.beta != 0))


class Tuning:
    """A tuning file, read and checked. Of two rows for one problem, the later counts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_text(path)
        header = find_header(path, text, _REQUIRED)
        if "provider" in header.names:
            raise InputError(f"{path} holds results: --tuning takes a file from `gemm tune`")
        rows = list(read_rows(path, text, header))
        choices = [self._choice(header, row) for row in rows]
        problems = [_key(task.problem) for task in profiles.load(path, {})]
        self._picks: dict[str, dict[Problem, tuple[str, int]]] = {}  # by GPU model
        for row, problem, choice in zip(rows, problems, choices, strict=True):
            self._picks.setdefault(unguarded(row.cells["gpu"]), {})[problem] = choice

    def pick(self, problem: Problem, gpu: str) -> tuple[str, int] | None:
        """The kernel's name and its split, if the file has the problem."""
        if gpu not in self._picks:
            raise InputError(
                f"{self._path} was tuned on {' and '.join(map(repr, self._picks))}, and this is "
                f"{gpu!r}: run `gemm tune` here, or leave out --tuning"
            )
        return self._picks[gpu].get(_key(problem))

    def _choice(self, header: Header, row: Row) -> tuple[str, int]:
        def refusal(name: str, reason: object) -> InputError:
            place = f"line {row.line}, column {header.names.index(name) + 1} ({name})"
            return InputError(f"{self._path}, {place}: {reason}")

        def number(name: str) -> int:
            try:
                return values.size(row.cells[name])
            except ValueError as error:
                raise refusal(name, error) from None

        if (version := number("format")) > FORMAT:
            raise refusal("format", f"format {version} is from a later release: upgrade gemm")
        for name in ("gpu", "kernel"):
            if not row.cells[name]:
                raise refusal(name, "must not be blank")
        return row.cells["kernel"], number("split_k")
