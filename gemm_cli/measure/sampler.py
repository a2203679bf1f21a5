"""Taking samples: the sequence that each one queues, and the bursts and rests they come in."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from gemm_cli.device.gpu import Gpu
from gemm_cli.device.telemetry import Conditions
from gemm_cli.measure import sampling
from gemm_cli.measure.cupti import CuptiStopwatch
from gemm_cli.measure.flush import bind_flush
from gemm_cli.measure.gate import Gate
from gemm_cli.measure.statistics import estimate
from gemm_cli.measure.stopwatch import Stopwatch

type Action = Callable[[], None]

# Each is made once for a GPU, so that making a Sampler allocates nothing that lasts.
_gate, _flush = cache(Gate), cache(bind_flush)
_STOPWATCHES = {"events": cache(Stopwatch), "cupti": cache(CuptiStopwatch)}


def nothing() -> None:
    pass


@dataclass(eq=False)
class Series:
    """One call, and what has been seen of it. Times are in microseconds."""

    launch: Action
    prepare: Action
    guess: float = 0.0
    gated: bool = True
    samples: list[float] = field(default_factory=list)
    conditions: list[Conditions] = field(default_factory=list)
    kernels: tuple[str, ...] = ()

    @property
    def typical(self) -> float:
        return estimate(self.samples or [self.guess]).median


class Sampler:
    def __init__(self, gpu: Gpu, timer: str, flushes: bool) -> None:
        self._gpu = gpu
        self.gate = _gate(gpu)
        self._stopwatch = _STOPWATCHES[timer](gpu)
        self._flush = _flush(gpu) if flushes else nothing
        self._flush()
        self._rested_at = 0.0

    def warm_up(self, launch: Action, prepare: Action) -> Series:
        """Runs everything once with no gate: loading a kernel can wait for the GPU to be idle."""
        self.rest()
        prepare()
        launch()
        queued = time.perf_counter()
        self._gpu.synchronize()
        series = Series(launch, prepare, guess=1e6 * (time.perf_counter() - queued))
        self._earn_rest(series.guess)
        return series

    def rest(self) -> None:
        if (left := self._rested_at - time.perf_counter()) > 0:
            time.sleep(left)

    def _earn_rest(self, busy: float) -> None:
        self._rested_at = time.perf_counter() + sampling.REST * busy / 1e6

    def take_turns(self, everyone: Sequence[Series], counts: dict[int, int], observe: bool) -> None:
        """Adds counts[i] samples to everyone[i], in short bursts with rests between."""
        times = [series.typical for series in everyone]
        for burst in sampling.bursts(sampling.interleave(counts), times):
            self.rest()
            self.take([everyone[index] for index in burst], observe)

    def take(self, turns: Sequence[Series], observe: bool, lead_in: Iterable[Series] = ()) -> None:
        """One sample for each turn, back to back, straight after the unrecorded `lead_in`."""
        self._stopwatch.reset()
        for series in lead_in:
            self._queue(series)
        laps = [self._queue(series) for series in turns]
        if observe:
            self._stopwatch.wait_for_start(laps[len(laps) // 2])
            conditions = self._gpu.telemetry.conditions()
            for series in set(turns):
                series.conditions.append(conditions)
        self._gpu.synchronize()
        readings = self._stopwatch.read(laps)
        self._earn_rest(sum(reading.microseconds for reading in readings))
        for series, reading in zip(turns, readings, strict=True):
            series.samples.append(reading.microseconds)
            series.kernels = reading.kernels

    def take_one(self, series: Series, then: Action) -> float:
        """One sample, with `then` queued straight after its stop event, behind the same gate."""
        self._stopwatch.reset()
        lap = self._queue(series, then)
        self._gpu.synchronize()
        return self._stopwatch.read([lap])[0].microseconds

    def _queue(self, series: Series, then: Action = nothing) -> int:
        # The host may be held up once by chance, but not twice running.
        for _ in range(2 if series.gated else 0):
            with self.gate:
                series.prepare()
                self._flush()
                lap = self._time(series.launch)
                if not self.gate.expired:
                    then()
                    return lap
            self._gpu.synchronize()
        series.gated = False
        return self._queue_ungated(series, then)

    def _queue_ungated(self, series: Series, then: Action) -> int:
        """From an idle GPU to an idle GPU, so that no part of the call can escape the events."""
        series.prepare()
        self._flush()
        self._gpu.synchronize()
        lap = self._time(series.launch, self._gpu.synchronize)
        then()
        return lap

    def _time(self, launch: Action, finish: Action = nothing) -> int:
        lap = self._stopwatch.start()
        launch()
        finish()
        self._stopwatch.stop(lap)
        return lap
