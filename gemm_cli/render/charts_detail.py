"""The page's charts of single problems: throughput, heat map and roofline."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from gemm_cli.problem import TRANSPOSES
from gemm_cli.render.charts import COLOURS, GREY, label, styled
from gemm_cli.render.summary import kinds_in
from gemm_cli.results.record import PROBLEM_COLUMNS, Record
from gemm_cli.results.summary import Speedups

type Lines = dict[str, list[Record]]  # timed rows, by the name of their series

BASELINE = "cuBLAS (the faster row)"
MOST_VECTOR_POINTS = 300  # more go into a bitmap, which keeps the page light
MOST_HEAT_ROWS = 40
_WIDTH = 11  # inches


def faster_of_each_problem(records: list[Record]) -> list[Record]:
    problem = attrgetter(*PROBLEM_COLUMNS)
    slowest_first = sorted(records, key=attrgetter("time_us"), reverse=True)
    return list({problem(record): record for record in slowest_first}.values())


def _size(record: Record) -> float:
    return math.cbrt(record.m * record.n * record.k * record.batch)


def _intensity(record: Record) -> float:
    return 1e3 * (record.tflops or 0) / (record.gbps or math.inf)


def _panels(
    figure: Figure, lines: Lines, position: Callable[[Record], float]
) -> Iterator[tuple[Axes, list[Record]]]:
    """A scatter plot for each kind, with the rows in it."""
    kinds = kinds_in({record.kind for records in lines.values() for record in records})
    columns = min(len(kinds), 4)
    rows = math.ceil(len(kinds) / columns)
    figure.set_size_inches(_WIDTH, 0.8 + rows * (2.6 if columns > 2 else 4))
    own = iter(COLOURS)
    styles = {name: (GREY, "x") if name == BASELINE else (next(own), ".") for name in lines}
    for index, kind in enumerate(kinds):
        axes = figure.add_subplot(rows, columns, index + 1, title=kind, xscale="log", yscale="log")
        drawn = []
        for name, records in lines.items():
            points = [record for record in records if record.kind == kind and position(record)]
            axes.plot(
                [position(record) for record in points],
                [record.tflops or 0 for record in points],
                styles[name][1],
                color=styles[name][0],
                markersize=5 if len(points) < 2000 else 2,
                alpha=0.7,
                rasterized=len(points) > MOST_VECTOR_POINTS,
            )
            drawn += points
        axes.grid(color="#e8e8e8")
        yield axes, drawn
        _plain_ticks(axes)
    handles = [Line2D([], [], color=c, marker=m, linestyle="") for c, m in styles.values()]
    figure.legend(handles, [label(name, 30) for name in lines], loc="outside upper left", ncols=4)
    figure.supylabel("TFLOP/s", fontsize=10)


def _plain_ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        steps = (1,) if high > 100 * low else (1, 3) if high > 10 * low else (1, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


@styled
def throughput(lines: Lines) -> Figure:
    figure = Figure()
    for axes, _ in _panels(figure, lines, _size):
        axes.margins(0.08)
    figure.supxlabel("size: the cube root of m·n·k·batch", fontsize=10)
    return figure


@styled
def roofline(lines: Lines) -> Figure:
    """The files hold no data-sheet figures, so the roof is the best that any row reached."""
    figure = Figure()
    bandwidth = max(record.gbps or 0 for records in lines.values() for record in records) / 1e3
    for axes, records in _panels(figure, lines, _intensity):
        if records:
            peak = max(record.tflops or 0 for record in records)
            ridge = peak / bandwidth
            left = min(ridge, *map(_intensity, records)) / 2
            right = max(ridge, *map(_intensity, records)) * 2
            roof = [left * bandwidth, peak, peak]
            axes.plot([left, ridge, right], roof, color="black", linewidth=0.8)
            axes.set_title(f"{axes.get_title()}: {peak:,.4g} TFLOP/s")
    figure.supxlabel(
        f"operations per byte; the slope is {bandwidth:.3g} TB/s, the highest measured", fontsize=10
    )
    return figure


def _shape(record: Record) -> str:
    batch = f" × {record.batch}" if record.batch > 1 else ""
    return f"{record.problem_class}  {record.m}×{record.n}×{record.k}{batch}".strip()


def _band(record: Record) -> str:
    low = 2 ** int(math.log2(_size(record)) + 1e-9)
    return f"size {low} to {2 * low}"


def _heat_rows(records: list[Record]) -> tuple[list[Record], Callable[[Record], str]]:
    """The finest grouping that fits: shapes, else classes, else bands of size."""
    for name in (_shape, attrgetter("problem_class")):
        names = set(map(name, records))
        if len(names) <= MOST_HEAT_ROWS and all(names):
            return records, name
    return sorted(records, key=_size), _band


@styled
def heat_map(records: list[Record]) -> Figure:
    """Geometric-mean speed-up, with a column for each kind and transpose."""
    records, name = _heat_rows(records)
    cells: dict[tuple[str, str, str], Speedups] = defaultdict(Speedups)
    for record in records:
        cells[name(record), record.kind, record.transpose].add(record.speedup)
    rows = list(dict.fromkeys(key[0] for key in cells))
    present = {key[1:] for key in cells}
    kinds = kinds_in({kind for kind, _ in present})
    columns = [(kind, t) for kind in kinds for t in TRANSPOSES if (kind, t) in present]
    means = np.array(
        [[cells[row, *column].mean or np.nan for column in columns] for row in rows], dtype=float
    )
    figure = Figure(figsize=(min(_WIDTH, 3.5 + 0.9 * len(columns)), 0.9 + 0.24 * len(rows)))
    axes = figure.subplots()
    axes.pcolormesh(np.log2(means), cmap="RdBu", vmin=-2, vmax=2, edgecolors="white", linewidth=0.5)
    for (y, x), mean in np.ndenumerate(means):
        text = "–" if np.isnan(mean) else f"{mean:.{2 if mean < 2 else 1 if mean < 10 else 0}f}"
        colour = "white" if abs(np.log2(mean)) > 1.2 else "black"
        size = 6.5 if len(columns) > 16 else 9
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, fontsize=size)
    axes.set_yticks(np.arange(len(rows)) + 0.5, [label(row, 36) for row in rows], fontsize=8)
    axes.set_xticks(np.arange(len(columns)) + 0.5, [transpose for _, transpose in columns])
    for kind in kinds:
        places = [index for index, column in enumerate(columns) if column[0] == kind]
        axes.text(places[0] + len(places) / 2, -0.3, kind, ha="center", fontweight="bold")
        axes.axvline(places[0], color="white", linewidth=3)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
