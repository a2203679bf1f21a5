"""Many problems: a line for each, printed as it is measured."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from gemm_cli.problem import Problem
from gemm_cli.render import figures, notes
from gemm_cli.render.names import problem_name
from gemm_cli.render.text import printable
from gemm_cli.results.record import BASELINES, FAULTS, Record
from gemm_cli.settings import Settings

_TIMED = {"Time µs": 7, "TFLOP/s": 7, "Speed-up": 8}
_UNTIMED = {"Math": 6, "Error": 7}
_VERDICT_WIDTH = len("passed !")
_KERNEL_WIDTHS = (12, 28)


class Lines:
    def __init__(self, console: Console, problems: Iterable[Problem], settings: Settings) -> None:
        self._console = console
        self._settings = settings
        self._figures = _UNTIMED if settings.device == "cpu" else _TIMED
        self._problem_width = max(len(problem_name(problem)) for problem in problems)
        taken = self._problem_width + sum(self._figures.values()) + len(self._figures) + 2
        room = console.width - taken - _VERDICT_WIDTH
        self._kernel_width = min(max(room, _KERNEL_WIDTHS[0]), _KERNEL_WIDTHS[1])
        if not console.is_terminal:
            self._kernel_width = _KERNEL_WIDTHS[1]  # a log has no edge, and names stay whole
        self._started = False
        self._remarks: set[str] = set()

    def add(self, records: list[Record]) -> None:
        if not self._started:
            self._started = True
            self._console.print(notes.method(records[0].gpu, self._settings), soft_wrap=True)
            self._console.print()
            self._print("Problem", "Kernel", list(self._figures), "Verdict", style="bold")
        shown = _headlines(records)
        for position, record in enumerate(shown):
            self._print(
                "" if position else problem_name(record),
                printable(record.kernel),
                self._cells(record),
                figures.verdict(record.status, any(record.throttled for record in records)),
            )
        # A remark, such as that the GPU is busy, is made when it first applies.
        news = [row for row in shown if row.status != "passed" or row.detail not in self._remarks]
        self._remarks = {row.detail for row in shown}
        notes.explain(self._console, news, self._settings)

    def _cells(self, record: Record) -> list[str | Text]:
        if self._figures is _UNTIMED:
            return [printable(record.math), figures.error(record)]
        times = map(figures.figure, (record.time_us, record.tflops))
        return [*times, figures.speedup(record)]

    def _print(
        self, problem: str, kernel: str, cells: list[str | Text], last: str | Text, style: str = ""
    ) -> None:
        name = Text(kernel)
        if self._console.is_terminal:
            name.truncate(self._kernel_width, overflow="ellipsis")
        name.pad_right(max(self._kernel_width - name.cell_len, 0))
        line = Text.assemble(problem.ljust(self._problem_width), " ", name, " ", style=style)
        for cell, width in zip(cells, self._figures.values(), strict=True):
            line += Text.assemble(" " * (width - len(cell)), cell, " ")
        self._console.print(line + last, soft_wrap=True)


def _headlines(records: list[Record]) -> list[Record]:
    """The pick (or else the fastest kernel), every kernel of the user's, and every fault."""
    others = [record for record in records if record.provider != "user"]
    best = min(others, key=_rank, default=None)
    if best and best.provider in BASELINES and len(others) < len(records):
        best = None  # the user's rows carry the comparison with cuBLAS
    return [
        record
        for record in records
        if record is best or record.provider == "user" or record.status in FAULTS
    ]


def _rank(record: Record) -> tuple[bool, bool, bool, float]:
    passed = record.status == "passed"
    return record.provider in BASELINES, not record.auto, not passed, record.time_us or 0
