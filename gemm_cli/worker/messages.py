"""What a worker and its supervisor tell each other. Importing this loads no library."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gemm_cli.problem import Problem


@dataclass(frozen=True)
class Machine:
    """The columns that say where a row was measured."""

    gpu: str
    driver: str = ""
    cublas_version: str = ""


class Suspect(NamedTuple):
    """A row, as every worker that takes up the problem knows it."""

    provider: str
    name: str
    split_k: int | None


@dataclass(frozen=True)
class Step:
    """What the worker is about to do, who is to blame if it dies, and how long it may be silent."""

    activity: str
    suspects: tuple[Suspect, ...] = ()
    seconds: float | None = None


class Casualty(NamedTuple):
    status: str  # crashed or timeout
    detail: str


@dataclass(frozen=True)
class History:
    """What became of the workers that took up a problem before this one."""

    casualties: Mapping[Suspect, Casualty] = field(default_factory=dict)  # never to be run again
    isolates: bool = False  # a fault had several suspects: let each run alone first


@dataclass(frozen=True)
class Request:
    problem: Problem
    tuned: tuple[str, int] | None = None  # the kernel and split that replace the planner's pick
    searches: bool = False  # for `gemm tune`
    history: History = field(default_factory=History)
