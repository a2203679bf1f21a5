"""The files that a run writes: `--csv`, `--json` and `--junit`, with `--overwrite` or `--resume`.

with Exports(settings, csv=path, resume=True) as exports:
    earlier = exports.earlier  # a list of records for each problem already in the file
    for records in runner.run(exports.remaining(problems), settings):
        exports.write(records)
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.render.junit import JUNIT
from gemm_cli.render.names import problem_name
from gemm_cli.results.formats import CSV, JSON
from gemm_cli.results.output import (
    STANDARD_OUTPUT,
    FileOutput,
    Output,
    StreamOutput,
    check_writable,
    holds_data,
    is_stream,
)
from gemm_cli.results.record import Record, counted
from gemm_cli.settings import Settings


class Exports:
    """Making one checks the paths and reads what is to be resumed, before any work is done.

    No file changes until the first problem is written. A path of `-` is standard output.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        csv: Path | None = None,
        json: Path | None = None,
        junit: Path | None = None,
        overwrite: bool = False,
        resume: bool = False,
    ) -> None:
        asked = ((csv, CSV), (json, JSON), (junit, JUNIT))
        files = [(Path(path), file_format) for path, file_format in asked if path is not None]
        _check_paths([path for path, _ in files], overwrite, resume)
        self._outputs: list[Output] = [
            (StreamOutput if is_stream(path) else FileOutput)(path, file_format)
            for path, file_format in files
        ]
        self.uses_standard_output = any(path == STANDARD_OUTPUT for path, _ in files)
        self.resumable = any(path and not is_stream(Path(path)) for path in (csv, json))
        self.earlier: list[list[Record]] = []
        self._resumed = Path()
        if resume:
            from gemm_cli.results.resume import find_earlier  # imports pandas

            self._resumed, self.earlier = find_earlier(self._outputs, settings)
        self._unwritten = self.earlier

    def remaining(self, problems: Iterable[Problem]) -> list[Problem]:
        """The problems still to run. One that is listed twice is run twice."""
        done = Counter(records[0].problem for records in self.earlier)
        remaining = []
        for problem in problems:
            if done[problem] > 0:
                done[problem] -= 1
            else:
                remaining.append(problem)
        if stranger := next(done.elements(), None):
            raise InputError(
                f"cannot resume {self._resumed}: it holds {problem_name(stranger)}, which is not "
                "in this sweep. Give the same problems and --shard, or another file"
            )
        return remaining

    def write(self, records: list[Record]) -> None:
        """Puts all the rows of one problem on the disk."""
        if records:
            self.check_gpu(records[0].gpu)
            self._append([counted(records)])

    def check_gpu(self, gpu: str) -> None:
        """Refuses to resume on another GPU model. `write` checks this too."""
        for records in self._unwritten:
            if gpu and records[0].gpu and records[0].gpu != gpu:
                raise InputError(
                    f"cannot resume {self._resumed}: it was measured on {records[0].gpu!r}, and "
                    f"this is {gpu!r}. Use the same GPU model, or another file"
                )

    def _append(self, problems: list[list[Record]]) -> None:
        problems, self._unwritten = self._unwritten + problems, []
        for output in self._outputs:
            output.append(problems)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with ExitStack() as closing:
            for output in self._outputs:
                closing.callback(output.close)
            if self._unwritten and failure in (None, KeyboardInterrupt):
                self._append([])  # a resumed run that added nothing still completes every file


def _check_paths(paths: list[Path], overwrite: bool, resume: bool) -> None:
    if overwrite and resume:
        raise InputError("--overwrite starts again and --resume goes on: give one of them")
    places = Counter(path.resolve() for path in paths)
    for path in paths:
        if places[path.resolve()] > 1:
            place = "standard output" if path == STANDARD_OUTPUT else path
            raise InputError(f"only one of --csv, --json and --junit can go to {place}")
        check_writable(path)
        if holds_data(path) and not (overwrite or resume):
            raise InputError(f"{path} exists: give --overwrite to replace it or --resume to go on")
