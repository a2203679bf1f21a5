"""The bar on standard error. A log gets none: its lines of results already show the progress."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table

from gemm_cli.render.console import PlainConsole


class Progress:
    """The time left comes from the problems' costs, since they differ a thousandfold."""

    def __init__(self, costs: list[float]) -> None:
        self._console = PlainConsole(stderr=True)
        self._visible = (
            sys.stderr.isatty() and self._console.is_interactive and not os.environ.get("CI")
        )
        self._costs = costs
        self._total = sum(costs)
        self._done = 0
        self._done_cost = 0.0
        self._seconds = 0.0  # without the first problem, which also pays for starting up

    @contextmanager
    def working_on(self, name: str) -> Iterator[None]:
        """Shows the bar during one problem, and takes it away so that results can be printed."""
        start = time.monotonic()
        if self._visible:
            with Live(self._bar(name), console=self._console, transient=True):
                yield
        else:
            yield
        self._seconds += time.monotonic() - start if self._done else 0
        self._done_cost += self._costs[self._done]
        self._done += 1

    def _bar(self, name: str) -> Table:
        line = Table.grid(padding=(0, 1))
        if len(self._costs) == 1:
            line.add_row(Spinner("dots"), name)
        else:
            bar = ProgressBar(self._total, self._done_cost, width=16)
            count = f"{self._done}/{len(self._costs)}"
            line.add_row(Spinner("dots"), bar, count, self._time_left(), name)
        return line

    def _time_left(self) -> str:
        if self._done < 2:
            return "-:--:-- left"
        pace = self._seconds / (self._done_cost - self._costs[0])
        return f"{timedelta(seconds=round(pace * (self._total - self._done_cost)))} left"
