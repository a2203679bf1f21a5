"""All that a run shows: a table for one problem, a line each for many, or the classic table."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from gemm_cli.render import notes
from gemm_cli.render.console import PlainConsole
from gemm_cli.render.lines import Lines
from gemm_cli.render.names import problem_name
from gemm_cli.render.progress import Progress
from gemm_cli.render.summary import summary_for_terminal
from gemm_cli.render.table import print_table
from gemm_cli.render.text import printable
from gemm_cli.render.wide import wide_text
from gemm_cli.results.record import Record
from gemm_cli.results.summary import Summary
from gemm_cli.settings import Settings
from gemm_cli.workloads import shards
from gemm_cli.workloads.tasks import Task


class Display:
    """When an export or the classic table has standard output, the rest goes to standard error."""

    def __init__(
        self,
        tasks: Sequence[Task],
        remaining: Sequence[Task],
        settings: Settings,
        wide: bool,
        exporting: bool,
    ) -> None:
        self._settings = settings
        self._wide = wide
        self._messages = PlainConsole(stderr=True)
        self._results = self._messages if wide or exporting else PlainConsole()
        self._progress = Progress([shards.cost(task.problem) for task in remaining])
        self._lines = None
        if len(tasks) > 1:
            self._lines = Lines(self._results, (task.problem for task in tasks), settings)
        self._has_table = False
        if len(remaining) < len(tasks):
            done = len(tasks) - len(remaining)
            self._messages.print(f"Resuming: {done} of {len(tasks)} problems are done.")

    def working_on(self, task: Task) -> AbstractContextManager[None]:
        return self._progress.working_on(problem_name(task.problem))

    def add(self, records: list[Record]) -> None:
        if not records:
            return
        if self._lines:
            self._lines.add(records)
        else:
            print_table(self._results, records, self._settings)
            self._has_table = True

    def close(self, finished: list[list[Record]]) -> None:
        """The classic table waits until all its columns are known, or the run is cut short."""
        if self._wide and any(finished):
            print(wide_text(list(filter(None, finished))))

    def conclude(self, finished: list[list[Record]], complaint: str) -> None:
        if not self._has_table and any(finished):
            summary = Summary(record for records in finished for record in records)
            self._results.print()
            if summary.throttled:
                self._results.print(notes.DISTURBED, style="yellow", soft_wrap=True)
            self._results.print(summary_for_terminal(summary))
        if complaint:
            self._messages.print(f"Error: {printable(complaint)}", soft_wrap=True)
