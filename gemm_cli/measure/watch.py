"""Telling the supervisor who is running, so that a fault or a hang is put down to the right row."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Call, Candidate, Operands
from gemm_cli.results.record import BASELINES
from gemm_cli.settings import Settings
from gemm_cli.worker.messages import Casualty, History, Step, Suspect

# In seconds.
COMPILING = 300.0  # for a build, an import or an autotuner, on top of the time limit
_LEAST_LIMIT = 30.0

# In operations a second: far under the rate of the most naive kernel.
_SLOWEST_ON_GPU, _SLOWEST_EMULATED = 5e10, 2e6
_RUNS_ALONE = 3  # to bring back a fault that only shows now and then


def time_limit(problem: Problem, settings: Settings) -> float:
    """How long the host may wait for the device, in seconds."""
    if settings.timeout is not None:
        return settings.timeout
    # Sustained timing queues its launches without waiting for any.
    launches = 4 + (min(settings.iterations or 0, 500) if settings.timing == "sustained" else 0)
    # A block takes as long over a sliver of a tile as over all of it.
    operations = 2 * max(problem.m, 128) * max(problem.n, 128) * max(problem.k, 32) * problem.batch
    rate = _SLOWEST_EMULATED if settings.device == "cpu" else _SLOWEST_ON_GPU
    return _LEAST_LIMIT + launches * operations / rate


class Watch:
    """One problem's announcements."""

    def __init__(self, announce: Callable[[Step], None], limit: float, history: History) -> None:
        self._announce, self._limit, self._history = announce, limit, history
        self._step = Step("preparation")
        self._announced_at = 0.0

    def casualty(self, candidate: Candidate) -> Casualty | None:
        return self._history.casualties.get(_suspect(candidate))

    def begin(self, activity: str, *candidates: Candidate) -> None:
        """Work that is no candidate's has no time limit."""
        suspects = tuple(dict.fromkeys(map(_suspect, candidates)))
        self._tell(Step(activity, suspects, self._limit if suspects else None))

    def alive(self) -> None:
        """Starts the time limit afresh. It is cheap enough to call before every launch."""
        if time.monotonic() - self._announced_at > self._limit / 20:
            self._tell(self._step)

    def together[Result](
        self, activity: str, candidates: Sequence[Candidate], run: Callable[[slice], Result]
    ) -> Result:
        """`run` lets a slice of the candidates take turns. A fault in that names none of them."""
        if self._history.isolates:
            for index, candidate in enumerate(candidates):
                self.begin(activity, candidate)
                for _ in range(_RUNS_ALONE):
                    run(slice(index, index + 1))
        self.begin(activity, *candidates)
        return run(slice(None))

    def bind(self, candidate: Candidate, operands: Operands) -> Call:
        """Binding may compile, which the time limit does not count."""
        step = self._step
        self._tell(Step(step.activity, (_suspect(candidate),), self._limit + COMPILING))
        try:
            return candidate.bind(operands)
        finally:
            self._tell(step)

    def watched(self, candidate: Candidate) -> Candidate:
        """The candidate, for code that does its own binding."""
        return _Watched(
            *(candidate.provider, candidate.name, candidate.auto, candidate.split_k),
            workspace_bytes=candidate.workspace_bytes,
            bind=lambda operands: self.bind(candidate, operands),
        )

    def _tell(self, step: Step) -> None:
        self._step, self._announced_at = step, time.monotonic()
        self._announce(step)


@dataclass(frozen=True)
class _Watched:
    provider: str
    name: str
    auto: bool
    split_k: int | None
    workspace_bytes: int
    bind: Callable[[Operands], Call]


def _suspect(candidate: Candidate) -> Suspect:
    """All of a baseline's algorithms share one row."""
    split_k = None if candidate.provider in BASELINES else candidate.split_k
    return Suspect(candidate.provider, candidate.name, split_k)
