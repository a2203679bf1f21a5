"""The summary that ends a sweep and opens a report.

summary = Summary()  # from gemm_cli.results.summary
summary.add(records)
console.print(summary_for_terminal(summary))
"""

from collections.abc import Container

from rich.console import Group

from gemm_cli.problem import KINDS
from gemm_cli.render.document import Document, Paragraph, Table, first_line, plural, ratio
from gemm_cli.render.document_terminal import terminal
from gemm_cli.render.names import problem_name
from gemm_cli.results.record import STATUSES
from gemm_cli.results.summary import Speedups, Standing, Summary


def summary_for_terminal(summary: Summary) -> Group:
    return terminal(summary_document(summary))


def summary_document(summary: Summary) -> Document:
    document: Document = [_counts(summary)]
    document += [Paragraph(f"Measured on {setup}.") for setup in summary.timed_setups]
    if summary.throttled:
        rows = plural(summary.throttled, "row")
        document.append(Paragraph(f"The GPU was throttled or busy during {rows}."))
    if summary.faults:
        document.append(_faults(summary))
    for series, standing in summary.standings.items():
        label = summary.label(series)
        if standing.overall.count:
            document.append(_by_kind(label, standing))
            if standing.by_class:
                document.append(_by_class(label, standing))
            document.append(_worst(label, standing))
    return document


def kinds_in(present: Container[str]) -> list[str]:
    return [kind for kind in KINDS if kind in present]


def _counts(summary: Summary) -> Paragraph:
    counts = [f"{summary.statuses[name]:,} {name}" for name in STATUSES if summary.statuses[name]]
    text = f"{plural(summary.statuses.total(), 'row')}: {', '.join(counts) or 'nothing ran'}."
    sound = summary.statuses["passed"] and not summary.fault_count
    return Paragraph(text, "good" if sound else "bad")


def _faults(summary: Summary) -> Table:
    rows = [
        [problem_name(record), record.kernel, record.status, first_line(record.detail)]
        for record in summary.faults
    ]
    header = ["problem", "kernel", "status", "detail"]
    return Table("Failures", header, rows, left_out=summary.fault_count - len(rows))


def _kind_row(name: str, speedups: Speedups) -> list[str]:
    extremes = (speedups.lowest, speedups.highest) if speedups.count else (None, None)
    ratios = map(ratio, (speedups.mean, *extremes))
    return [name, f"{speedups.count:,}", *ratios, f"{speedups.without_baseline:,}"]


def _by_kind(label: str, standing: Standing) -> Table:
    rows = [_kind_row(kind, standing.by_kind[kind]) for kind in kinds_in(standing.by_kind)]
    if len(rows) > 1:
        rows.append(_kind_row("all", standing.overall))
    header = ["kind", "problems", "geometric mean", "lowest", "highest", "cuBLAS cannot run"]
    shown = len(header) if standing.overall.without_baseline else len(header) - 1
    rows = [row[:shown] for row in rows]
    return Table(f"Speed-up over cuBLAS: {label}", header[:shown], rows, range(1, shown))


def _by_class(label: str, standing: Standing) -> Table:
    kinds = kinds_in(standing.by_kind)
    rows = [
        [name, *(ratio(standing.by_class.get((name, kind), Speedups()).mean) for kind in kinds)]
        for name in dict.fromkeys(name for name, _ in standing.by_class)
    ]
    title = f"Geometric mean by class: {label}"
    return Table(title, ["class", *kinds], rows, range(1, len(kinds) + 1))


def _worst(label: str, standing: Standing) -> Table:
    rows = [
        [problem_name(record), record.kernel, f"{record.time_us:,.1f}", ratio(record.speedup)]
        for record in standing.worst
    ]
    header = ["problem", "kernel", "µs", "speed-up"]
    return Table(f"Lowest speed-ups: {label}", header, rows, range(2, 4))
