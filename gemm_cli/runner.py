"""Problems in, records out, from a supervised worker process: a fault poisons a CUDA context."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from gemm_cli.errors import GemmError, InputError, KernelFaultError, KernelHangError, MachineError
from gemm_cli.outcome import conclude
from gemm_cli.problem import Problem
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings
from gemm_cli.tuning import Tuning
from gemm_cli.worker.messages import Casualty, History, Machine, Request, Step, Suspect
from gemm_cli.worker.process import WorkerProcess

__all__ = ["Runner", "conclude", "run"]

_LEAST_TRUSTED_FIRST = ("user", "gemm", "cublaslt", "cublas")


@dataclass(frozen=True)
class _Fault:
    suspects: tuple[Suspect, ...]
    casualty: Casualty


class Runner:
    """Making one starts the worker and returns at once: do so before any slow import."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tuning = Tuning(settings.tuning) if settings.tuning else None
        self._machine: Machine | None = None
        self._worker: WorkerProcess | None = None
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._worker and self._machine and not failure:
            self._worker.dismiss()
        elif self._worker:
            self._worker.kill()
        self._worker = None

    def check(self, problems: Iterable[Problem]) -> None:
        """Refuses now what would otherwise end a sweep part of the way through."""
        from gemm_cli.providers import builtin

        problems = list(problems)
        kinds = dict.fromkeys(problem.kind for problem in problems)
        for pattern in self._settings.kernels:
            is_name = pattern not in ("auto", "all", "none")
            if kinds and is_name and not any(builtin.matches(pattern, kind) for kind in kinds):
                raise InputError(
                    f"--kernel {pattern!r} matches no kernel of {', '.join(map(str, kinds))}: "
                    "`gemm kernels` lists them"
                )
        if self._settings.device == "cpu":
            from gemm_cli.device.emulator import check_size

            for problem in problems:
                check_size(problem)

    @property
    def machine(self) -> Machine:
        """Waits for the worker to open the device."""
        if self._worker is None:
            self._start()
        if self._machine is None:
            self._machine = self._answer()
        return self._machine

    def measure(self, problem: Problem) -> list[Record]:
        tuned = self._tuning.pick(problem, self.machine.gpu) if self._tuning else None
        return self._supervise(Request(problem, tuned))

    def search(self, problem: Problem) -> list[Record]:
        """The planner's pick and its fastest rivals, verified and timed."""
        return self._supervise(Request(problem, searches=True))

    def _supervise(self, request: Request) -> list[Record]:
        """Gives the problem to one worker after another, until every fault has its row."""
        casualties: dict[Suspect, Casualty] = {}
        unexplained: _Fault | None = None
        while True:
            history = History(casualties, isolates=unexplained is not None)
            answer = self._ask(replace(request, history=history))
            if not isinstance(answer, _Fault):
                if not unexplained:
                    return answer
                answer = unexplained  # it did not come again, but it did happen
            if len(answer.suspects) > 1 and not unexplained:
                unexplained = answer
            else:
                casualties |= _blame(answer)
                unexplained = None

    def _start(self) -> None:
        self._worker, self._machine = WorkerProcess(), None
        self._worker.send(self._settings)

    def _ask(self, request: Request) -> list[Record] | _Fault:
        assert self.machine and self._worker
        self._worker.send(request)
        answer: list[Record] | _Fault = self._answer()
        return answer

    def _answer(self) -> Any:
        """Follows the worker's steps to its answer. Anything else is the end of that worker."""
        assert self._worker
        step = Step("start-up")
        try:
            while isinstance(message := self._worker.receive(step.seconds), Step):
                step = message
            if isinstance(message, GemmError):
                raise message
        except BaseException as error:
            worker, self._worker = self._worker, None
            worker.kill()
            if not isinstance(error, KernelFaultError):
                raise
            if not step.suspects:
                raise MachineError(f"the worker stopped in {step.activity}: {error}") from None
            status = "timeout" if isinstance(error, KernelHangError) else "crashed"
            return _Fault(step.suspects, Casualty(status, f"in {step.activity}: {error}"))
        return message


def _blame(fault: _Fault) -> dict[Suspect, Casualty]:
    """Where no suspect repeats the fault alone, it goes to those that have been tested least."""
    if len(fault.suspects) == 1:
        return {fault.suspects[0]: fault.casualty}
    provider = min((suspect.provider for suspect in fault.suspects), key=_LEAST_TRUSTED_FIRST.index)
    detail = f"{fault.casualty.detail} (kernels were taking turns, and none did it again alone)"
    return {
        suspect: Casualty(fault.casualty.status, detail)
        for suspect in fault.suspects
        if suspect.provider == provider
    }


def run(problems: Iterable[Problem], settings: Settings) -> Iterator[list[Record]]:
    """Each problem's rows, as they are measured."""
    problems = list(problems)
    with Runner(settings) as runner:
        runner.check(problems)
        for problem in problems:
            yield runner.measure(problem)
