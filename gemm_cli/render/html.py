"""The report as one page that needs no other file and no network."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from operator import attrgetter
from string import Template
from typing import Any

from matplotlib.figure import Figure

from gemm_cli.render import charts_detail
from gemm_cli.render.charts import COLOURS, image, speedup_by_kind
from gemm_cli.render.document import Document, Paragraph, Table
from gemm_cli.render.names import option_words
from gemm_cli.render.text import printable
from gemm_cli.results.record import BASELINES, PROBLEM_COLUMNS, Record
from gemm_cli.results.summary import Series, Setup, Summary, series_of, setup_of

_HEADINGS = {
    "problem_class": "class",
    "auto": "pick",
    "time_us": "µs",
    "tflops": "TFLOP/s",
    "gbps": "GB/s",
    "speedup": "speed-up",
}
_FIELDS = (
    *("kind", "transpose", "m", "n", "k", "problem_class", "provider", "kernel", "auto", "math"),
    *("status", "time_us", "tflops", "gbps", "speedup", "error", "throttled", "detail"),
)
_OPTIONS_AT = _FIELDS.index("problem_class")


def page(records: list[Record], summary: Summary, document: Document) -> str:
    folder = files("gemm_cli.render")
    headline = speedup_by_kind(summary)
    paragraphs = [block for block in document if isinstance(block, Paragraph)]
    return Template((folder / "html_page.html").read_text("utf-8")).substitute(
        introduction="\n".join(f'<p class="{p.tone}">{_text(p.text)}</p>' for p in paragraphs),
        headline=_figure(headline, "Speed-up by kind") if headline else "",
        tables="\n".join(_table(block) for block in document if isinstance(block, Table)),
        charts="\n".join(_charts(records, summary)),
        rows=_rows_as_json(records, several_setups=len(summary.timed_setups) > 1),
        script=(folder / "html_table.js").read_text("utf-8"),
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _table(table: Table) -> str:
    def line(cells: list[str], tag: str) -> str:
        classes = [' class="number"' * (index in table.numeric) for index in range(len(cells))]
        parts = (f"<{tag}{c}>{_text(cell)}</{tag}>" for c, cell in zip(classes, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    lines = "\n".join([line(table.header, "th"), *(line(row, "td") for row in table.rows)])
    return f"<section><h3>{_text(table.title)}</h3><table>{lines}</table>{table.footer}</section>"


def _figure(figure: Figure, description: str) -> str:
    drawing = image(figure, "svg").decode()
    svg = drawing[drawing.index("<svg") :]
    return f'<figure role="img" aria-label="{_text(description)}">{svg}</figure>'


def _section(title: str, explanation: str, figure: Figure) -> str:
    return f"<h2>{_text(title)}</h2><p>{_text(explanation)}</p>{_figure(figure, title)}"


def _charts(records: list[Record], summary: Summary) -> Iterator[str]:
    baselines: dict[Setup, list[Record]] = defaultdict(list)
    others: dict[Series, list[Record]] = defaultdict(list)
    for record in records:
        if record.status == "passed" and record.time_us and record.tflops:
            if record.provider in BASELINES:
                baselines[setup_of(record)].append(record)
            else:
                others[series_of(record)].append(record)
    for setup in summary.timed_setups:
        ours = [series for series in summary.standings if series.setup == setup]
        lines = {charts_detail.BASELINE: charts_detail.faster_of_each_problem(baselines[setup])}
        lines |= {series.name: others[series] for series in ours[: len(COLOURS)]}
        if lines := {name: rows for name, rows in lines.items() if rows}:
            where = f" ({setup})" if len(summary.timed_setups) > 1 else ""
            yield from _charts_of_one_setup(lines, where)
        if len(ours) > len(COLOURS):
            yield f"<p>The charts show the first {len(COLOURS)} of {len(ours)} kernels.</p>"


def _charts_of_one_setup(lines: charts_detail.Lines, where: str) -> Iterator[str]:
    yield _section(
        f"Throughput against size{where}",
        "A point for each problem.",
        charts_detail.throughput(lines),
    )
    for name, rows in lines.items():
        if name != charts_detail.BASELINE and any(row.speedup for row in rows):
            yield _section(
                f"Speed-up heat map: {name}{where}",
                "Blue is faster than cuBLAS and red is slower. A cell of several problems is their "
                "geometric mean, and a dash has no speed-up.",
                charts_detail.heat_map(rows),
            )
    if any(row.gbps for rows in lines.values() for row in rows):
        yield _section(
            f"Roofline{where}",
            "The roof is the best bandwidth and each kind's best rate in these results, which may "
            "be well under the GPU's limits. Bytes count each matrix once.",
            charts_detail.roofline(lines),
        )


def _rows_as_json(records: list[Record], several_setups: bool) -> str:
    values, problem = attrgetter(*_FIELDS), attrgetter(*PROBLEM_COLUMNS)
    options: dict[tuple[Any, ...], str] = {}
    rows = []
    for record in records:
        if (key := problem(record)) not in options:
            batch = [f"batch={record.batch}"] * (record.batch > 1)
            options[key] = " ".join(batch + option_words(record.problem))
        row = [str(value) if value == math.inf else value for value in values(record)]
        row.insert(_OPTIONS_AT, options[key])
        rows.append([*row, str(setup_of(record)) if several_setups else ""])
    columns = [_HEADINGS.get(name, name) for name in _FIELDS]
    columns.insert(_OPTIONS_AT, "options")
    text = json.dumps({"columns": [*columns, "measured on"], "rows": rows}, separators=(",", ":"))
    return text.replace("<", r"\u003c")  # no name can end the script element
