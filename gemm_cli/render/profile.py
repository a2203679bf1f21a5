"""Problems as a profile CSV: what `--dry-run` prints."""

from collections.abc import Iterable, Sequence
from typing import Any

from gemm_cli.problem import Problem
from gemm_cli.render.reproduce import problem_options
from gemm_cli.render.text import printable
from gemm_cli.results.formats import csv_cell
from gemm_cli.results.record import PROBLEM_COLUMNS
from gemm_cli.workloads.tasks import Task


def profile_text(tasks: Sequence[Task]) -> str:
    columns = telling_columns(task.problem for task in tasks)
    labelled = any(task.label for task in tasks)
    lines = [csv_line(columns + ["class"] * labelled)]
    for task in tasks:
        lines.append(csv_line(problem_cells(task.problem, columns) + [task.label] * labelled))
    return "\n".join(lines) + "\n"


def telling_columns(problems: Iterable[Problem]) -> list[str]:
    """The shape's columns, and those of the options that some problem uses."""
    used = {"kind", "transpose", "m", "n", "k"}.union(*map(problem_options, problems))
    return [column for column in PROBLEM_COLUMNS if column in used]


def problem_cells(problem: Problem, columns: list[str]) -> list[Any]:
    return [problem.kind.name if name == "kind" else getattr(problem, name) for name in columns]


def csv_line(cells: Iterable[Any]) -> str:
    return ",".join(csv_cell(printable(cell) if isinstance(cell, str) else cell) for cell in cells)
