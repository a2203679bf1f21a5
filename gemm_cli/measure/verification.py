"""Whether candidates are right: the exact, precision and data passes, and hygiene.

verifier = Verifier(device, settings, cublas)   # one for a whole sweep; it keeps its memory
trial = verifier.prepare(problem, candidates)   # or OutOfMemoryError, before allocating
verdicts = trial.verify(announce)               # leaves the data to be timed in place
...                                             # time verdict.call, with trial.reset_output
trial.change_operands()
for each timed candidate:
    ...                                         # reset_output, one timed launch, trial.snapshot
    failure = trial.recheck(index)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gemm_cli.device.interface import Device, Kernel
from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Call, Candidate, Operands
from gemm_cli.settings import Settings


@dataclass(frozen=True)
class Verdict:
    status: str  # passed, failed or unsupported
    detail: str = ""  # why; if passed, the call's own detail and what the data pass cannot say
    error: float | None = None  # the `error` column
    math: str = ""
    call: Call | None = None  # bound to the data to be timed; only if passed


def support_kernels() -> list[Kernel]:
    return []


class Trial:
    """One problem's operands and candidates. It is valid until the verifier prepares another."""

    operands: Operands

    def verify(self, announce: Callable[[int], None] = lambda index: None) -> list[Verdict]:
        """One verdict for each candidate, each verified alone, pass by pass.

        `announce(index)` comes before any work of that candidate, so a fault or hang is the last
        announced one's. UnsupportedError from a candidate becomes its verdict; others pass through.
        """
        raise NotImplementedError

    def reset_output(self) -> None:
        """Restores or poisons C. It only queues work, so it may be called behind a gate."""
        raise NotImplementedError

    def change_operands(self) -> None:
        """Changes A and B in place, once, for every candidate's last timed launch."""
        raise NotImplementedError

    def snapshot(self) -> None:
        """Queue it right behind the last timed launch's stop event: it notes what C holds then."""
        raise NotImplementedError

    def recheck(self, index: int) -> str | None:
        """Why the launch just made on the changed operands is wrong, if it is."""
        raise NotImplementedError


class Verifier:
    def __init__(self, device: Device, settings: Settings, cublas: Any = None) -> None:
        """`cublas` gives a GPU's reference; the emulator has none, and uses NumPy."""
        raise NotImplementedError

    def prepare(self, problem: Problem, candidates: Sequence[Candidate]) -> Trial:
        """Makes room for the operands and the largest workspace, or raises OutOfMemoryError."""
        raise NotImplementedError

    def close(self) -> None:
        """Frees its device memory."""
        raise NotImplementedError
