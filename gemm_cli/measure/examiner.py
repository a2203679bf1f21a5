"""One launch under examination: set the buffers up, launch, and say what is wrong."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gemm_cli.device.interface import Device
from gemm_cli.measure import bounds, diagnosis
from gemm_cli.measure.data import Pass
from gemm_cli.measure.dump import Dump
from gemm_cli.measure.hygiene import Inspector
from gemm_cli.measure.operands import ORDINARY, Buffers, filler_bits, poison
from gemm_cli.measure.reference import Differences, Expectation, Reference
from gemm_cli.problem import FP32


class Subject(NamedTuple):
    """A candidate, bound to the pass that is in stock."""

    provider: str
    name: str
    workspace_bytes: int
    launch: Callable[[], None]


class Outcome(NamedTuple):
    failure: str | None
    error: float | None
    output: int  # C's fingerprint


class Examiner:
    """A faulty kernel may have written anywhere, so a failure is followed by fresh stock."""

    def __init__(
        self,
        device: Device,
        buffers: Buffers,
        inspector: Inspector,
        reference: Reference,
        dump_folder: Path | None,
    ) -> None:
        self._device, self._buffers = device, buffers
        self._inspector, self._reference = inspector, reference
        self._dump_folder = dump_folder
        self.poison = poison(buffers.c.matrices.element)

    def stock(self, stage: Pass) -> None:
        self._stage = stage
        self._buffers.stock(stage)
        self._buffers.reset_output(self.poison)
        self._inspector.note_inputs()
        self._reference.forget()

    def examine(self, subject: Subject, earlier_output: int | None) -> Outcome:
        self._launch(subject, self.poison)
        return self.judge(subject, earlier_output)

    def judge(self, subject: Subject, earlier_output: int | None) -> Outcome:
        """Of a launch over poison that has been made, and its snapshot taken."""
        faults, inputs_changed, output = self._inspector.inspect(
            self.poison, subject.workspace_bytes
        )
        if inputs_changed:  # a reference computed now would be of other numbers
            return Outcome(self._fail(subject, lambda: faults), None, output)
        found = self._reference.compare(self._expectation(subject, self.poison))
        error = found.error if math.isfinite(found.error) and not found.not_numbers else None
        failure = None
        if found.wrong.count:
            is_stale = output == earlier_output
            failure = self._fail(subject, lambda: faults + self._explain(subject, found, is_stale))
        elif faults:
            failure = self._fail(subject, lambda: faults)
        return Outcome(failure, error, output)

    def repeat(self, subject: Subject, output: int) -> str | None:
        """Why a second launch is wrong, if it is.

        Ordinary numbers take the poison's place: a stray `c += x` may leave a NaN's bits alone.
        """
        self._launch(subject, ORDINARY)
        findings = self._inspector.inspect(ORDINARY, subject.workspace_bytes)
        faults = findings.faults
        if findings.output != output:
            faults.append(
                "the output varies between launches on the same operands: is there a race, a sum "
                "by atomics, or memory that is read before it is written?"
            )
        return self._fail(subject, lambda: faults) if faults else None

    def _launch(self, subject: Subject, filler: int) -> None:
        self._buffers.reset_output(filler)
        self._buffers.reset_workspace(filler, subject.workspace_bytes)
        self._device.synchronize()  # or work on another stream would race with the resets
        subject.launch()
        self._inspector.snapshot()

    def _expectation(self, subject: Subject, filler: int) -> Expectation:
        buffers, stage = self._buffers, self._stage
        problem = stage.problem
        bias = buffers.bias.matrices if buffers.bias else None
        passed_as = np.float32 if problem.kind.scalar == FP32 else np.float64
        return Expectation(
            buffers.a.matrices,
            buffers.b.matrices,
            buffers.c.matrices,
            bias,
            stage.sources.c,
            filler_bits(filler, problem.kind.output),
            float(passed_as(problem.alpha)),
            float(passed_as(problem.beta)),
            problem.epilogue,
            bounds.bound(stage, subject.provider),
            needs_magnitude=not stage.is_exact,
        )

    def _explain(self, subject: Subject, found: Differences, is_stale: bool) -> list[str]:
        def retry() -> Differences:
            self._launch(subject, ORDINARY)
            self._device.synchronize()
            return self._reference.compare(self._expectation(subject, ORDINARY))

        expectation = self._expectation(subject, self.poison)
        description = diagnosis.describe(self._reference, expectation, found)
        if is_stale:
            return ["C holds the answer for earlier operands", description]
        cause = diagnosis.cause(self._reference, self._stage, expectation, found, retry)
        return [cause, description]

    def _fail(self, subject: Subject, find_faults: Callable[[], list[str]]) -> str:
        """The failure's message. Finding the faults may launch again, so C is saved first."""
        buffers, stage, reference = self._buffers, self._stage, self._reference
        c = buffers.c.matrices
        dump = Dump(self._dump_folder, stage.problem, subject.name)
        dump.save("actual", c, partial(reference.read, c))
        faults = find_faults()
        self.stock(stage)
        initial = buffers.c if stage.problem.beta else None
        operands = {"a": buffers.a, "b": buffers.b, "c": initial, "bias": buffers.bias}
        for name, buffer in operands.items():
            if buffer:
                dump.save(name, buffer.matrices, partial(reference.read, buffer.matrices))
        expected = partial(reference.expected, self._expectation(subject, self.poison))
        dump.save("expected", c, expected, is_reference=True)
        return f"{stage.name}: {'; '.join(faults + dump.notes())}"
