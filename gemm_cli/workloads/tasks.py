"""Options and profiles, expanded into the problems to run."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.workloads import schmoo
from gemm_cli.workloads.values import MOST_PROBLEMS, PARSERS, Choices, too_many

DEFAULT_SIZE = 4096
DEFAULT_EMULATED_SIZE = 256


@dataclass(frozen=True)
class Task:
    problem: Problem
    label: str = ""  # a profile's `class` column


def from_options(choices: Choices, device: str) -> list[Task]:
    """Every combination of the choices, which must give a kind."""
    size = DEFAULT_EMULATED_SIZE if device == "cpu" else DEFAULT_SIZE
    choices = {**{name: [size] for name in "mnk"}, **choices}
    check_count(count({}, choices), choices)
    return [Task(problem) for problem in expand({}, choices)]


def from_schmoo(length: int, seed: int, choices: Choices) -> list[Task]:
    if fixed := [name for name in "mnk" if name in choices]:
        raise InputError(f"--schmoo draws its own sizes: leave out --{fixed[0]}")
    check_count(length * count({}, choices), {"schmoo": range(length), **choices})
    return [
        Task(problem)
        for kind in choices["kind"]
        for m, n, k in schmoo.sizes(kind, length, seed)
        for problem in expand({"kind": kind, "m": m, "n": n, "k": k}, choices)
    ]


def expand(row: Mapping[str, Any], choices: Choices) -> Iterator[Problem]:
    """The choices narrow what the row gives, and fill in what it lacks."""
    axes = _axes(row, choices)
    for values in product(*axes.values()):
        yield Problem(**{"transpose": "nn", **dict(zip(axes, values, strict=True))})


def count(row: Mapping[str, Any], choices: Choices) -> int:
    return math.prod(map(len, _axes(row, choices).values()))


def check_count(problems: int, choices: Choices) -> None:
    if problems > MOST_PROBLEMS:
        lists = [f"--{name}" for name, values in choices.items() if len(values) > 1]
        raise InputError(f"{', '.join(lists) or 'too many rows'}: {too_many(problems)}")


def _axes(row: Mapping[str, Any], choices: Choices) -> dict[str, Sequence[Any]]:
    axes: dict[str, Sequence[Any]] = {}
    for name in PARSERS:
        if name in row:
            axes[name] = [row[name]] if name not in choices or row[name] in choices[name] else []
        elif name in choices:
            axes[name] = choices[name]
    return axes
