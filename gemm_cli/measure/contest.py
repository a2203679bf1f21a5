"""The measuring sequence for one problem."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gemm_cli.device.interface import Device
from gemm_cli.errors import OutOfMemoryError, UnsupportedError
from gemm_cli.measure.peaks import peak_tflops
from gemm_cli.measure.rows import Row, rows_of, survivors
from gemm_cli.measure.verification import Trial, Verifier
from gemm_cli.measure.watch import Watch
from gemm_cli.outcome import OUT_OF_MEMORY
from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Candidate

if TYPE_CHECKING:
    from gemm_cli.measure.timing import Timer

# One sample is noisy, and finds the caches cold. A remembered answer is faster by far more.
_SLOWER_BY, _SLOWER_BY_MICROSECONDS = 2.0, 20.0
_LAST_LAUNCH_ATTEMPTS = 3  # one launch may be held up by chance


class Contest:
    """With no timer, as on the emulator, every step is taken but the timing."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        device: Device,
        verifier: Verifier,
        timer: Timer | None,
        watch: Watch,
    ) -> None:
        self._problem, self._device = problem, device
        self._verifier, self._timer, self._watch = verifier, timer, watch
        self._rows = rows_of(candidates)
        for row in self._rows:
            if casualty := watch.casualty(row.candidate):
                row.reject(*casualty)
        self._entered: list[Row] = []  # those that the trial was prepared for, in its order

    def run(self) -> list[Row]:
        if self._enter(self._rows):
            self._rank_algorithms()
            self._verify()
            self._time()
            self._check_rates()
            self._launch_last()
        return self._rows

    def race(self) -> tuple[list[Candidate], list[Candidate]]:
        """Unverified: the candidates fastest first, and those that have faulted or hung."""
        lost = [row.candidate for row in self._rows if not row.passed]
        if not self._enter(self._rows):
            return [], lost
        return self._fastest_first([row.candidate for row in self._entered]), lost

    def _enter(self, rows: list[Row]) -> bool:
        """Makes room for the rows that are still in, turning away the largest workspaces first."""
        self._watch.begin("preparing the operands")
        while entered := survivors(rows):
            candidates = [self._watch.watched(row.candidate) for row in entered]
            try:
                self._trial: Trial = self._verifier.prepare(self._problem, candidates)
            except OutOfMemoryError as error:
                largest = max(candidate.workspace_bytes for candidate in candidates)
                for row in entered:
                    if row.candidate.workspace_bytes == largest:
                        row.reject("unsupported", f"{OUT_OF_MEMORY}{error}")
            else:
                self._entered = entered
                return True
        return False

    def _rank_algorithms(self) -> None:
        """cuBLASLt's row goes to the fastest of its algorithms, on the data that is timed."""
        for row in self._entered:
            if row.candidate.provider == "cublaslt" and len(row.alternatives) > 1:
                row.alternatives = self._fastest_first(row.alternatives) or row.alternatives[:1]
                self._enter(self._rows)

    def _fastest_first(self, candidates: list[Candidate]) -> list[Candidate]:
        assert self._timer
        timer, able, launches = self._timer, [], []
        for candidate in candidates:
            with suppress(UnsupportedError):
                launches.append(self._watch.bind(candidate, self._trial.operands).launch)
                able.append(candidate)
        order = self._watch.together(
            "the race for the fastest", able, lambda part: timer.rank(launches[part], self._reset)
        )
        return [able[index] for index in order]

    def _verify(self) -> None:
        """Each row alone. A baseline that is wrong falls back on its first right alternative."""
        self._judge()
        fallbacks = {
            row: [Row([candidate]) for candidate in row.alternatives[1:]]
            for row in self._entered
            if not row.passed and len(row.alternatives) > 1
        }
        if not fallbacks:
            return
        if self._enter([spare for spares in fallbacks.values() for spare in spares]):
            self._judge()
        for row, spares in fallbacks.items():
            for spare in survivors(spares)[:1]:
                row.alternatives, row.verdict = spare.alternatives, spare.verdict
        if self._enter(self._rows):  # a call lasts only as long as its trial
            self._judge()

    def _judge(self) -> None:
        rows = self._entered
        verdicts = self._trial.verify(
            lambda index: self._watch.begin("verification", rows[index].candidate)
        )
        for row, verdict in zip(rows, verdicts, strict=True):
            row.verdict = verdict

    def _time(self) -> None:
        if not (timer := self._timer):
            return
        rows = survivors(self._rows)
        launches = [row.launch for row in rows]
        timings = self._watch.together(
            "timing",
            [row.candidate for row in rows],
            lambda part: timer.measure(launches[part], self._reset),
        )
        for row, timing in zip(rows, timings, strict=True):
            row.timing = timing

    def _check_rates(self) -> None:
        problem, target = self._problem, self._device.target
        if problem.alpha == 0:  # there is no product that must be made
            return
        peak = peak_tflops(problem.kind, target)
        least_time = problem.operations / peak / 1e6
        for row in self._rows:
            if row.timing and row.timing.time_us < least_time:
                row.reject(
                    "failed",
                    f"it took {row.timing.time_us:,.1f} µs, and at {peak:,.0f} TFLOP/s, which is "
                    f"past this GPU's peak, the work takes {least_time:,.1f} µs: it skips work, "
                    "or does it outside the timed region",
                )

    def _launch_last(self) -> None:
        """On changed operands, each must be right as soon as it stops, and about as fast."""
        slow = dict.fromkeys(survivors(self._rows), "")
        for _ in range(_LAST_LAUNCH_ATTEMPTS):
            if not slow:
                return
            self._watch.begin("changing the operands")
            self._trial.change_operands()
            slow = {row: complaint for row in slow if (complaint := self._launch_once(row))}
        for row, complaint in slow.items():
            row.reject("failed", complaint)

    def _launch_once(self, row: Row) -> str:
        """Rejects a wrong result, and returns a complaint about a slow one."""
        self._watch.begin("the last launch", row.candidate)
        trial, time = self._trial, 0.0
        if self._timer:
            time = self._timer.time_once(row.launch, self._reset, trial.snapshot)
        else:
            trial.reset_output()
            row.launch()
            trial.snapshot()
        if failure := trial.recheck(self._entered.index(row)):
            row.reject("failed", failure)
        if not (self._timer and row.timing and _is_slower(time, row.timing.time_high_us)):
            return ""
        # On a GPU that others use, the same operands may now take as long.
        if not _is_slower(time, self._timer.time_once(row.launch, self._reset)):
            return ""
        return (
            f"it takes {time:,.1f} µs on changed operands and {row.timing.time_us:,.1f} µs on "
            "the same ones: it keeps work from one launch for the next"
        )

    def _reset(self) -> None:
        self._watch.alive()
        self._trial.reset_output()


def _is_slower(time: float, usual: float) -> bool:
    return time > _SLOWER_BY * usual + _SLOWER_BY_MICROSECONDS
