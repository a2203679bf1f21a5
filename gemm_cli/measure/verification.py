"""Whether candidates are right: the exact, precision and data passes, and hygiene.

verifier = Verifier(device, settings, cublas)   # one for a whole sweep; it keeps its memory
trial = verifier.prepare(problem, candidates)   # or OutOfMemoryError, before allocating
verdicts = trial.verify(announce)               # the data to be timed is in place before and after
...                                             # time verdict.call, with trial.reset_output
trial.change_operands()
for each timed candidate:
    ...                                         # reset_output, one timed launch, trial.snapshot
    failure = trial.recheck(index)
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from gemm_cli.device.interface import Device, Kernel
from gemm_cli.errors import UnsupportedError
from gemm_cli.measure import bounds, data, hygiene, products
from gemm_cli.measure.examiner import Examiner, Subject
from gemm_cli.measure.matrices import Walker
from gemm_cli.measure.memory import Pool
from gemm_cli.measure.operands import FILL, Buffers, buffer_sizes
from gemm_cli.measure.reference import COMPARE, WIDEN, Capacity, Panels, Reference
from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Call, Candidate
from gemm_cli.settings import Settings

if TYPE_CHECKING:
    from gemm_cli.device.emulator import Emulator
    from gemm_cli.providers.cublas import Cublas

SAYS_NOTHING = (
    "the data pass's bound says nothing at this k: the exact and precision passes vouch for it"
)
_SLACK = 2**30  # bytes by which a GPU's block may exceed what a problem needs of it


@dataclass(frozen=True)
class Verdict:
    status: str  # passed, failed or unsupported
    detail: str = ""  # why; if passed, the call's own detail and what the data pass cannot say
    error: float | None = None  # the `error` column
    math: str = ""
    call: Call | None = None  # bound to the data to be timed; only if passed


def support_kernels() -> list[Kernel]:
    return [FILL, WIDEN, COMPARE, hygiene.FINGERPRINT, hygiene.FIND_WRITES]


class Trial:
    """One problem's operands and candidates. It is valid until the verifier prepares another."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        settings: Settings,
        buffers: Buffers,
        inspector: hygiene.Inspector,
        examiner: Examiner,
    ) -> None:
        self._candidates, self._seed = candidates, settings.seed
        self._buffers, self._inspector, self._examiner = buffers, inspector, examiner
        self._timed = data.data_pass(problem, settings.data, settings.seed)
        self._calls: dict[int, Call] = {}
        self._outputs: dict[int, int] = {}  # each candidate's latest fingerprint of C
        self.operands = buffers.operands(problem)
        examiner.stock(self._timed)

    def verify(
        self,
        announce: Callable[[int], None] = lambda index: None,
        among: Iterable[int] | None = None,
    ) -> list[Verdict]:
        """A verdict for each candidate, or for those indices, each verified alone, pass by pass.

        `announce(index)` comes before any work of that candidate, so a fault or hang is the last
        announced one's. UnsupportedError from a candidate becomes its verdict; others pass through.
        """
        indices = list(range(len(self._candidates)) if among is None else among)
        verdicts: dict[int, Verdict] = {}

        def for_the_undecided(step: Callable[[int], Verdict | None]) -> None:
            for index in indices:
                if index not in verdicts:
                    announce(index)
                    try:
                        if verdict := step(index):
                            verdicts[index] = verdict
                    except UnsupportedError as error:
                        verdicts[index] = Verdict("unsupported", str(error))

        for_the_undecided(self._bind)  # first, so that what tunes itself does so on the timed data
        problem, seed = self.operands.problem, self._seed
        for stage in (data.exact_pass(problem, seed), data.precision_pass(problem, seed)):
            self._examiner.stock(stage)
            for_the_undecided(partial(self._screen, stage))
        self._examiner.stock(self._timed)
        for_the_undecided(self._decide)
        return [verdicts[index] for index in indices]

    def reset_output(self) -> None:
        """Restores or poisons C. It only queues work, so it may be called behind a gate."""
        self._buffers.reset_output(self._examiner.poison)

    def change_operands(self) -> None:
        """Changes the operands in place, once, for every candidate's last timed launch."""
        self._examiner.stock(data.last_pass(self._timed, self._seed))
        self._buffers.reset_workspace(self._examiner.poison, self._buffers.workspace.matrices.size)

    def snapshot(self) -> None:
        """Queue it right behind the last timed launch's stop event: it notes what C holds then."""
        self._inspector.snapshot()

    def recheck(self, index: int) -> str | None:
        """Why the launch just made on the changed operands is wrong, if it is."""
        # The candidates have taken turns in the workspace: only its far end is still poison.
        everything = self._buffers.workspace.matrices.size
        subject = self._subject(index, self._calls[index])._replace(workspace_bytes=everything)
        failure = self._examiner.judge(subject, self._outputs[index]).failure
        if failure:
            self._buffers.reset_workspace(self._examiner.poison, everything)
        return failure

    def _bind(self, index: int) -> None:
        self._calls[index] = self._candidates[index].bind(self.operands)

    def _screen(self, stage: data.Pass, index: int) -> Verdict | None:
        """A verdict if the candidate fails this pass."""
        call = self._calls[index]
        if stage.problem != self.operands.problem:
            call = self._candidates[index].bind(replace(self.operands, problem=stage.problem))
        failure, _, self._outputs[index] = self._examiner.examine(
            self._subject(index, call), self._outputs.get(index)
        )
        return self._failed(stage, call, failure, None) if failure else None

    def _decide(self, index: int) -> Verdict:
        call = self._calls[index]
        subject = self._subject(index, call)
        failure, error, self._outputs[index] = self._examiner.examine(subject, self._outputs[index])
        if failure := failure or self._examiner.repeat(subject, self._outputs[index]):
            return self._failed(self._timed, call, failure, error)
        notes = (call.detail, SAYS_NOTHING if bounds.says_nothing(self._timed) else "")
        return Verdict("passed", "; ".join(filter(None, notes)), error, call.math(), call)

    def _failed(self, stage: data.Pass, call: Call, failure: str, error: float | None) -> Verdict:
        math = call.math()
        self._examiner.stock(stage)  # asking may have launched the faulty kernel again
        return Verdict("failed", failure, error, math)

    def _subject(self, index: int, call: Call) -> Subject:
        candidate = self._candidates[index]
        return Subject(candidate.provider, candidate.name, candidate.workspace_bytes, call.launch)


class Verifier:
    def __init__(
        self,
        device: Device,
        settings: Settings,
        cublas: Cublas | None = None,
        capacity: Capacity = Capacity(),  # noqa: B008 (it is immutable)
    ) -> None:
        """`cublas` gives a GPU's reference; the emulator has none, and uses NumPy."""
        self._settings, self._capacity = settings, capacity
        self._walker = Walker(device, is_emulated=cublas is None)
        # The emulator reports accesses outside a block, so there each block fits exactly.
        self._pool = Pool(device, _SLACK if cublas else 0)
        self._multiply: products.Multiply = (
            partial(products.with_cublas, cublas)
            if cublas
            else partial(products.with_numpy, cast("Emulator", device))
        )

    def prepare(self, problem: Problem, candidates: Sequence[Candidate]) -> Trial:
        """Makes room for the operands and the largest workspace, or raises OutOfMemoryError."""
        walker = self._walker
        workspace_bytes = max((each.workspace_bytes for each in candidates), default=0)
        panels = Panels.of(problem, self._capacity)
        sizes = buffer_sizes(problem, workspace_bytes) | panels.sizes()
        blocks = self._pool.reserve(sizes | {"findings": hygiene.REPORT_BYTES}, str(problem))
        buffers = Buffers(walker, problem, workspace_bytes, blocks)
        inspector = hygiene.Inspector(walker, buffers, blocks["findings"])
        reference = Reference(walker, self._multiply, panels, blocks)
        examiner = Examiner(walker.device, buffers, inspector, reference, self._settings.dump)
        return Trial(problem, candidates, self._settings, buffers, inspector, examiner)

    def close(self) -> None:
        """Frees its device memory."""
        self._pool.clear()
