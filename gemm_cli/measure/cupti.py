"""Kernel-only times and kernels' names, from CUPTI's activity records."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from gemm_cli.device.gpu import Gpu
from gemm_cli.device.interface import Kernel, Launch
from gemm_cli.errors import MachineError
from gemm_cli.measure.stopwatch import Lap, Stopwatch
from gemm_cli.resources import KERNEL_SOURCES

_MARK_NAME = "gemm_lap_mark"
MARK = Kernel(KERNEL_SOURCES / "support" / "gate.cu", _MARK_NAME)
_BUFFER_BYTES = 2**20


class Activity(NamedTuple):
    order: int  # of the host's calls
    start: int  # nanoseconds
    end: int
    kernel: str  # empty for a copy or a fill


def split_into_laps(activities: Iterable[Activity]) -> list[Lap]:
    """A lap is all that was queued between two marks, on any stream."""
    ordered = sorted(activities)
    marks = [place for place, activity in enumerate(ordered) if activity.kernel == _MARK_NAME]
    pairs = zip(marks[::2], marks[1::2], strict=False)
    return [_lap(ordered[first + 1 : last]) for first, last in pairs]


def _lap(activities: list[Activity]) -> Lap:
    """The time in which any of them ran: an overlap counts once, and a gap not at all."""
    busy = reached = 0
    for activity in sorted(activities, key=lambda activity: activity.start):
        busy += max(0, activity.end - max(activity.start, reached))
        reached = max(reached, activity.end)
    names = dict.fromkeys(activity.kernel for activity in activities if activity.kernel)
    return Lap(busy / 1e3, tuple(names))


class CuptiStopwatch(Stopwatch):
    """Traces from a reset to the next reading only, since tracing slows every launch."""

    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._mark = gpu.bind(Launch(MARK, (1,), (1,), ()))
        self._activities: list[Activity] = []
        try:
            from cupti import cupti
        except ImportError:
            raise MachineError(
                "--timer cupti needs an extra: pip install 'gemm-cli[cupti]'"
            ) from None
        self._cupti = cupti
        kind = cupti.ActivityKind
        self._kinds = (kind.CONCURRENT_KERNEL, kind.MEMCPY, kind.MEMSET)
        try:
            cupti.activity_register_callbacks(lambda: (_BUFFER_BYTES, 0), self._receive)
            self._trace(True)
            self._trace(False)
        except (cupti.cuptiError, RuntimeError) as error:
            raise MachineError(
                f"CUPTI cannot trace here ({error}): run without a profiler attached, or use "
                "--timer events"
            ) from None

    def reset(self) -> None:
        super().reset()
        self._cupti.activity_flush_all(1)
        self._activities.clear()
        self._trace(True)

    def start(self) -> int:
        self._mark()
        return super().start()

    def stop(self, lap: int) -> None:
        super().stop(lap)
        self._mark()

    def read(self, laps: list[int]) -> list[Lap]:
        self._cupti.activity_flush_all(1)
        self._trace(False)
        traced = split_into_laps(self._activities)
        if len(traced) != self._laps:
            raise MachineError("CUPTI lost some of its records: use --timer events")
        return [traced[lap] for lap in laps]

    def _trace(self, enabled: bool) -> None:
        for kind in self._kinds:
            (self._cupti.activity_enable if enabled else self._cupti.activity_disable)(kind)

    def _receive(self, records: list[Any]) -> None:
        for record in records:
            if record.kind in self._kinds:
                name = record.name if record.kind == self._kinds[0] else ""
                self._activities.append(
                    Activity(record.correlation_id, record.start, record.end, name)
                )
