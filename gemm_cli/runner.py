"""Problems in, records out, from a supervised worker process."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from gemm_cli.problem import Problem
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings


@dataclass(frozen=True)
class Machine:
    """The columns that say where a row was measured."""

    gpu: str
    driver: str
    cublas_version: str


class Runner:
    """Making one starts the worker and returns at once: do so before any slow import.

    with Runner(settings) as runner:
        runner.machine               # waits for the device: for a header, or to check --resume
        runner.measure(problem)      # one problem's rows
    """

    def __init__(self, settings: Settings) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        raise NotImplementedError

    @property
    def machine(self) -> Machine:
        raise NotImplementedError

    def measure(self, problem: Problem) -> list[Record]:
        raise NotImplementedError


def run(problems: Iterable[Problem], settings: Settings) -> Iterator[list[Record]]:
    """Each problem's rows, as they are measured."""
    with Runner(settings) as runner:
        for problem in problems:
            yield runner.measure(problem)


def conclude(records: Iterable[Record], settings: Settings) -> tuple[int, str]:
    """A run's exit status and, unless that is 0, one line for standard error that says why."""
    raise NotImplementedError
