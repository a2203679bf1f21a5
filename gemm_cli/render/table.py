"""One problem: a row for each kernel."""

from collections.abc import Callable

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gemm_cli.render import figures, notes
from gemm_cli.render.names import problem_name
from gemm_cli.render.text import printable
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings

_WORDS = ("Kernel", "Math", "Verdict")  # the other columns hold numbers
_TIMED = ("Time µs", "TFLOP/s", "Speed-up")
_COLUMNS: dict[str, Callable[[Record], str | Text]] = {
    "Kernel": lambda record: ("* " if record.auto else "  ") + printable(record.kernel),
    "Math": lambda record: printable(record.math),
    "Time µs": lambda record: figures.figure(record.time_us),
    "TFLOP/s": lambda record: figures.figure(record.tflops),
    "Speed-up": figures.speedup,
    "Error": figures.error,
    "Verdict": lambda record: figures.verdict(record.status, record.throttled),
}


def print_table(console: Console, records: list[Record], settings: Settings) -> None:
    console.print(problem_name(records[0]), style="bold", soft_wrap=True)
    console.print(notes.method(records[0].gpu, settings), soft_wrap=True)
    console.print()
    titles = [title for title in _COLUMNS if settings.device != "cpu" or title not in _TIMED]
    for line in console.render_lines(_table(records, titles, console.width), pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text)
    console.print()
    for sentence in _legend(records):
        console.print(sentence, style="dim", soft_wrap=True)
    if any(record.throttled for record in records):
        console.print(notes.DISTURBED, style="yellow", soft_wrap=True)
    notes.explain(console, records, settings)


def _table(records: list[Record], titles: list[str], width: int) -> Table:
    rows = [[_COLUMNS[title](record) for title in titles] for record in records]
    widths = [
        max(cell_len(str(cell)) for cell in cells) for cells in zip(titles, *rows, strict=True)
    ]
    gap = 2 if sum(widths) + 2 * (len(titles) - 1) <= width else 1
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False)
    table.add_column("  Kernel", overflow="fold")  # only a name gives way, and none of it is lost
    for title in titles[1:]:
        table.add_column(title, justify="left" if title in _WORDS else "right", no_wrap=True)
    for record, row in zip(records, rows, strict=True):
        table.add_row(*row, style="bold" if record.auto else "")
    return table


def _legend(records: list[Record]) -> list[str]:
    marks = [
        ("* the tuned pick" if record.tuned else "* the planner's pick")
        + (f", split-k {record.split_k}." if (record.split_k or 1) > 1 else ".")
        for record in records
        if record.auto
    ]
    if any(record.speedup for record in records):
        marks.append("Speed-up is over the faster cuBLAS row.")
    return [" ".join(words) for words in (marks, _conditions(records)) if words]


def _conditions(records: list[Record]) -> list[str]:
    spreads = [
        max(record.time_high_us - record.time_us, record.time_us - record.time_low_us)
        / record.time_us
        for record in records
        if record.time_us and record.time_low_us and record.time_high_us and record.samples != 1
    ]
    words = [f"Medians within ±{max(spreads):.1%} (95%)."] if spreads else []
    if clocks := [round(record.sm_clock_mhz) for record in records if record.sm_clock_mhz]:
        words.append(f"Clock {_span(clocks)} MHz.")
    if powers := [round(record.power_w) for record in records if record.power_w]:
        words.append(f"Power {_span(powers)} W.")
    return words


def _span(values: list[int]) -> str:
    return "–".join(map(str, sorted({min(values), max(values)})))
