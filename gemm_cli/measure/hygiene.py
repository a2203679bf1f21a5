"""What a launch must leave alone: its inputs, guard bands, padding, and C once it has ended."""

import ctypes
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gemm_cli.measure import wording
from gemm_cli.measure.matrices import Matrices, Walker, support_kernel
from gemm_cli.measure.operands import GUARD, Buffers, filler_bits
from gemm_cli.measure.tally import Tally, read_report

FINGERPRINT = support_kernel("inspect.cu", "fingerprint")
FIND_WRITES = support_kernel("inspect.cu", "find_writes")

_WORD = 8


class _Report(ctypes.Structure):
    _fields_ = (
        ("stocked", ctypes.c_uint64 * 3),  # the inputs' fingerprints, as generated
        ("snapshot", ctypes.c_uint64),  # C's, as the stream left it
        ("inputs", ctypes.c_uint64 * 3),  # each inspection clears from here on
        ("output", ctypes.c_uint64),
        ("before", Tally),
        ("after", Tally),
        ("padding", Tally),
        ("workspace", Tally),
    )


REPORT_BYTES = ctypes.sizeof(_Report)


class Findings(NamedTuple):
    faults: list[str]
    inputs_changed: bool
    output: int  # C's fingerprint


class Inspector:
    def __init__(self, walker: Walker, buffers: Buffers, report: int) -> None:
        self._walker, self._device = walker, walker.device
        self._buffers, self._report = buffers, report
        inputs = [buffer.words for buffer in buffers.inputs]
        self._note_inputs = self._fingerprints(_Report.stocked.offset, inputs)
        self._snapshot = self._fingerprints(_Report.snapshot.offset, [buffers.c.matrices])
        self._fingerprint_all = [
            *self._fingerprints(_Report.inputs.offset, inputs),
            *self._fingerprints(_Report.output.offset, [buffers.c.matrices]),
        ]
        self._searches: dict[tuple[int, int], list[Callable[[], None]]] = {}

    def note_inputs(self) -> None:
        self._run(self._note_inputs, _Report.stocked.offset, _Report.snapshot.offset)

    def snapshot(self) -> None:
        self._run(self._snapshot, _Report.snapshot.offset, _Report.inputs.offset)

    def inspect(self, filler: int, workspace_bytes: int) -> Findings:
        """Follows a snapshot. `filler` is the byte that lay around C and the workspace."""
        self._device.synchronize()  # every stream, so that late work shows against the snapshot
        if (key := (filler, workspace_bytes)) not in self._searches:
            self._searches[key] = self._bind_searches(*key)
        self._run(self._fingerprint_all + self._searches[key], _Report.inputs.offset, REPORT_BYTES)
        report = read_report(self._device, self._report, _Report)
        changes = [
            f"{buffer.name} was changed"
            for index, buffer in enumerate(self._buffers.inputs)
            if report.inputs[index] != report.stocked[index]
        ]
        return Findings([*changes, *self._trespasses(report)], bool(changes), report.output)

    def _trespasses(self, report: _Report) -> Iterator[str]:
        if report.snapshot != report.output:
            yield "C changed after the stream's work had ended: use only the stream that is given"
        if report.before.count:
            yield f"wrote {wording.count(report.before.count)} before the start of C"
        if report.after.count:
            yield f"wrote {wording.count(report.after.count)} past the end of C"
        if report.padding.count:
            c = self._buffers.c.matrices
            offset = (c.padding.address - c.address) // c.element.size + report.padding.first
            yield (
                f"wrote {wording.count(report.padding.count)} into the padding of C (is ldc "
                f"ignored?), the first at {wording.place(c, *c.locate(offset))}"
            )
        if report.workspace.count:
            yield f"wrote {wording.count(report.workspace.count, 'byte')} past its workspace"

    def _fingerprints(self, offset: int, subjects: list[Matrices]) -> list[Callable[[], None]]:
        return [
            self._walker.bind(
                FINGERPRINT, subject, subject.argument(), self._field(offset + _WORD * index)
            )
            for index, subject in enumerate(subjects)
        ]

    def _bind_searches(self, filler: int, workspace_bytes: int) -> list[Callable[[], None]]:
        c, workspace = self._buffers.c, self._buffers.workspace
        forbidden = {
            _Report.before.offset: c.guard(c.start),
            _Report.after.offset: c.guard(c.start + GUARD + c.matrices.size),
            _Report.padding.offset: c.matrices.padding,
            _Report.workspace.offset: workspace.guard(workspace.start + GUARD + workspace_bytes),
        }
        return [
            self._walker.bind(
                FIND_WRITES,
                zone,
                zone.argument(),
                ctypes.c_uint64(filler_bits(filler, zone.element)),
                self._field(offset),
            )
            for offset, zone in forbidden.items()
            if math.prod(zone.shape)
        ]

    def _field(self, offset: int) -> ctypes.c_uint64:
        return ctypes.c_uint64(self._report + offset)

    def _run(self, launches: list[Callable[[], None]], start: int, end: int) -> None:
        """Clears those bytes of the report, for the launches to add to."""
        self._device.fill(self._report + start, 0, end - start)
        for launch in launches:
            launch()
