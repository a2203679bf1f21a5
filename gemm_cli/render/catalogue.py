"""The catalogue as a table, and the bar shown while it is compiled."""

from collections.abc import Iterator
from contextlib import contextmanager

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
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in ("kind", "kernel", "math"):
        table.add_column(heading, no_wrap=True)
    for heading in ("tile", "stages", "threads", "regs", "shared"):
        table.add_column(heading, justify="right", no_wrap=True)
    for entry, registers, shared_bytes in rows:
        table.add_row(
            entry.kind.name,
            entry.name,
            entry.math,
            "×".join(map(str, entry.tile)),
            *map(str, (entry.stages, entry.threads, registers)),
            f"{shared_bytes / 1024:.0f} KiB",
        )
    PlainConsole().print(table if rows else f"No kernel of this kind runs on {architecture}.")
