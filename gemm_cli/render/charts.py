"""The style that all charts share, and the headline chart: speed-up by kind."""

import io
import warnings

import matplotlib
from matplotlib.figure import Figure

from gemm_cli.render.document import plural, ratio
from gemm_cli.render.summary import kinds_in
from gemm_cli.render.text import printable
from gemm_cli.results.summary import Speedups, Summary

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#666666"
styled = matplotlib.rc_context(
    {
        "text.parse_math": False,  # a `$` in a kernel's name is no formula
        "svg.fonttype": "none",  # text stays text, and the file small
        "svg.hashsalt": "gemm",  # the same results give the same bytes
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
    }
)


@styled
def image(figure: Figure, image_format: str) -> bytes:
    buffer = io.BytesIO()
    blank = ("Date", "Creator", "Format", "Type") if image_format == "svg" else ("Software",)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=image_format, dpi=150, metadata=dict.fromkeys(blank))
    return buffer.getvalue()


def label(text: str, longest: int = 60) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


@styled
def speedup_by_kind(summary: Summary) -> Figure | None:
    """A bar for each kind's geometric mean. Its range is beside it, so that losses show."""
    standings = [item for item in summary.standings.items() if item[1].overall.count]
    standings = standings[: len(COLOURS)]
    kinds = kinds_in({k for _, one in standings for k, found in one.by_kind.items() if found.count})
    if not kinds:
        return None
    figure = Figure(figsize=(7.5, 1.1 + len(kinds) * (0.14 + 0.24 * len(standings))))
    axes = figure.subplots()
    height = 0.7 / len(standings)
    handles = []
    for index, (_, standing) in enumerate(standings):
        found = [standing.by_kind.get(kind, Speedups()) for kind in kinds]
        places = [row - 0.35 + height * (index + 0.5) for row in range(len(kinds))]
        bars = axes.barh(places, [one.mean or 0 for one in found], height, color=COLOURS[index])
        handles.append(bars.patches[0])
        means = [ratio(one.mean) if one.count else "" for one in found]
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.bar_label(bars, means, padding=4, fontweight="bold", fontsize=10, bbox=box)
        for place, one in zip(places, found, strict=True):
            if one.count:
                spread = f"{ratio(one.lowest)} to {ratio(one.highest)}, "
                text = (spread if one.count > 1 else "") + plural(one.count, "problem")
                right = axes.get_yaxis_transform()
                axes.text(1.01, place, text, transform=right, va="center", color=GREY, fontsize=8)
    names = [_kind_label(kind, summary) for kind in kinds]
    axes.set_yticks(range(len(kinds)), names, fontsize=10)
    axes.set_ylim(len(kinds) - 0.5, -0.5)
    axes.set_xlim(0, max(axes.get_xlim()[1], 1) * 1.13)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="black", linewidth=1, linestyle="--")
    axes.text(1, -0.5, "cuBLAS", ha="center", va="bottom", fontsize=8)
    title = "Speed-up over cuBLAS, geometric mean"
    if len(standings) > 1:
        labels = [label(summary.label(series), 100) for series, _ in standings]
        figure.legend(handles, labels, loc="outside lower left")
    else:
        title += f": {label(standings[0][0].name, 30)}"
    if len(setups := {series.setup for series, _ in standings}) == 1:
        axes.set_xlabel(label(str(setups.pop()), 80), color=GREY)
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=12)
    return figure


def _kind_label(kind: str, summary: Summary) -> str:
    """Names the arithmetic where it is not the kind's own."""
    maths = {math for one in summary.standings.values() for math in one.emulated.get(kind, ())}
    return f"{kind} ({label(', '.join(sorted(maths)), 20)})" if maths else kind
