"""How long calls take. docs/timing.md gives the method and the reasons for it.

A `launch` queues one GEMM. `prepare` restores or poisons C: it runs before every launch, outside
the events and ahead of the flush, and must only queue work (no reads, writes or waits).
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gemm_cli.device.gpu import Gpu
from gemm_cli.device.interface import Kernel
from gemm_cli.errors import UnsupportedError
from gemm_cli.measure import sampling
from gemm_cli.measure.cupti import MARK
from gemm_cli.measure.flush import FLUSH
from gemm_cli.measure.gate import GATE, WATCH
from gemm_cli.measure.sampler import Action, Sampler, Series, nothing
from gemm_cli.measure.statistics import FEWEST_FOR_INTERVAL, estimate
from gemm_cli.settings import Settings

# In seconds.
_SETTLING = 0.75  # before a sustained stint's samples
_SUSTAINED_SAMPLING = 0.25
_COOLING_STEP, _COOLING_STEPS = 0.01, 10
_HEAD_START = 0.0005

SYNCHRONISES = "it waits for the GPU, so it was timed without the gate, the host's time included"
BUSY = "another process was running on the GPU"
SHARED = "another process has the GPU open"


def support_kernels() -> list[Kernel]:
    return [GATE, WATCH, MARK, FLUSH]


@dataclass(frozen=True)
class Timing:
    """The fields are named as the results' columns are."""

    time_us: float
    time_low_us: float
    time_high_us: float
    samples: int
    sm_clock_mhz: float | None
    power_w: float | None
    throttled: bool | None
    detail: str


class Timer:
    def __init__(self, gpu: Gpu, settings: Settings) -> None:
        self._gpu = gpu
        self._iterations = settings.iterations
        self._is_sustained = settings.timing == "sustained"
        self._sampler = Sampler(gpu, settings.timer, flushes=settings.timing == "cold")

    def measure(self, launches: Sequence[Action], prepare: Action = nothing) -> list[Timing]:
        """Times the launches against each other."""
        if not launches:
            return []
        everyone = [self._sampler.warm_up(launch, prepare) for launch in launches]
        company = self._company()
        if self._is_sustained:
            self._sustain(everyone, self._iterations)
        else:
            self._cool_down()
            while counts := self._wanted(everyone):
                self._sampler.take_turns(everyone, counts, observe=True)
        return [_summarise(series, company) for series in everyone]

    def rank(self, launches: Sequence[Action], prepare: Action = nothing) -> list[int]:
        """The launches' indices, fastest first, less those that raise UnsupportedError.

        No times are given: the least of several is biased, so the winner must be measured afresh.
        """
        entered: dict[Series, int] = {}
        for index, launch in enumerate(launches):
            with suppress(UnsupportedError):
                entered[self._sampler.warm_up(launch, prepare)] = index
        everyone = list(entered)
        samples = [series.samples for series in everyone]
        while counts := sampling.next_heat(samples, [series.guess for series in everyone]):
            self._sampler.take_turns(everyone, counts, observe=False)
        ranked = [everyone[place] for place in sampling.standings(samples)]
        if self._is_sustained:
            # At the power limit the more frugal of two close algorithms wins.
            close = [series for series in ranked if series.typical <= 1.1 * ranked[0].typical][:3]
            if len(close) > 1:
                self._sustain(close, None)
                others = [series for series in ranked if series not in close]
                ranked = sorted(close, key=lambda series: series.typical) + others
        return [entered[series] for series in ranked]

    def time_once(
        self, launch: Action, prepare: Action = nothing, inspect: Action = nothing
    ) -> float:
        """One sample, in microseconds, of a launch that has run before.

        `inspect` queues work that sees C as it is when the stop event passes. Work that the launch
        puts on a stream of its own either starts before `prepare` or ends after `inspect`, so that
        it shows as a wrong result. `prepare` runs again if the sample has to be retaken.
        """

        def inspect_and_linger() -> None:
            inspect()
            time.sleep(_HEAD_START)  # with the gate still closed

        if not self._is_sustained:
            self._sampler.rest()
        return self._sampler.take_one(Series(launch, prepare), inspect_and_linger)

    def _company(self) -> str:
        if self._sampler.gate.sees_other_work():
            return BUSY
        return SHARED if (self._gpu.telemetry.processes() or 0) > 1 else ""

    def _cool_down(self) -> None:
        """Verification runs flat out, and may have left the clock lowered."""
        for _ in range(_COOLING_STEPS):
            if not self._gpu.telemetry.at_power_limit():
                return
            time.sleep(_COOLING_STEP)

    def _wanted(self, everyone: Sequence[Series]) -> dict[int, int]:
        return {
            index: count
            for index, series in enumerate(everyone)
            if (count := sampling.samples_wanted(series.samples, series.guess, self._iterations))
        }

    def _sustain(self, everyone: Sequence[Series], iterations: int | None) -> None:
        """Two stints each, the second in reverse order, as the chip warms all the while."""
        for series in everyone:
            series.guess, series.samples = series.typical, []
        for series in everyone:
            self._stint(series, None if iterations is None else (iterations + 1) // 2)
        for series in reversed(everyone):
            self._stint(series, None if iterations is None else iterations // 2)

    def _stint(self, series: Series, count: int | None) -> None:
        if count is None:
            affordable = int(1e6 * _SUSTAINED_SAMPLING / (series.typical + 1))
            count = min(max(affordable, FEWEST_FOR_INTERVAL // 2), sampling.MOST_AT_ONCE)
        lead_in = _until_settled(series)  # only the first batch finds anything left in it
        for taken in range(0, count, sampling.MOST_AT_ONCE):
            turns = [series] * min(count - taken, sampling.MOST_AT_ONCE)
            self._sampler.take(turns, observe=True, lead_in=lead_in)


def _until_settled(series: Series) -> Iterator[Series]:
    """Enough turns to fill the settling time, whether the GPU or the host sets the pace."""
    deadline = time.perf_counter() + _SETTLING
    for _ in range(1 + int(1e6 * _SETTLING / (series.typical + 1))):
        if time.perf_counter() > deadline:
            return
        yield series


def _summarise(series: Series, company: str) -> Timing:
    def middle(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return estimate(known).median if known else None

    throttling = [seen.throttled for seen in series.conditions if seen.throttled is not None]
    notes = (" + ".join(series.kernels), "" if series.gated else SYNCHRONISES, company)
    return Timing(
        *estimate(series.samples),
        samples=len(series.samples),
        sm_clock_mhz=middle([seen.sm_clock_mhz for seen in series.conditions]),
        power_w=middle([seen.power_w for seen in series.conditions]),
        throttled=any(throttling) if throttling else None,
        detail="; ".join(filter(None, notes)),
    )
