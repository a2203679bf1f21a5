"""The catalogue as a table, and the bar shown while it is compiled."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from rich import box, progress
from rich.table import Table

from gemm_cli.kernels.precompile import Description, Progress
from gemm_cli.render.console import PlainConsole


@contextmanager
def compiling(architecture: str) -> Iterator[Progress]:
    """Shows nothing unless there is something to compile."""
    console = PlainConsole(stderr=True)
    bar = progress.Progress(
        f"Compiling for {architecture}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_interactive,
    )
    task = bar.add_task("")

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


def show(rows: list[Description], architecture: str) -> None:
    console = PlainConsole()
    if not rows:
        console.print(f"No kernel of this kind runs on {architecture}.")
    for index, (kind, described) in enumerate(groupby(rows, lambda row: row.entry.kind.name)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
        table.add_column(kind, min_width=max(len(row.entry.name) for row in rows))
        table.add_column("math", min_width=6)
        for heading in ("tile", "stages", "threads", "regs", "shared"):
            table.add_column(heading, justify="right", min_width=11 * (heading == "tile"))
        for entry, registers, shared_bytes in described:
            table.add_row(
                entry.name,
                entry.math,
                "×".join(map(str, entry.tile)),
                *map(str, (entry.stages, entry.threads, registers)),
                f"{shared_bytes / 1024:.0f} KiB",
            )
        console.print(*[""] * bool(index), table)
