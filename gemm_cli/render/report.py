"""`gemm report`: saved results in, the summary and any files out."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from gemm_cli.errors import InputError, MachineError
from gemm_cli.render.document import Document, Paragraph
from gemm_cli.render.publishing import check_destinations, publish
from gemm_cli.render.summary import summary_document
from gemm_cli.results.reading import read_results, records_of
from gemm_cli.results.record import Record
from gemm_cli.results.summary import Summary

CHART_SUFFIXES = (".svg", ".png")


def report(
    sources: Sequence[str], markdown: Path | None, html: Path | None, chart: Path | None
) -> None:
    if chart and chart.suffix.lower() not in CHART_SUFFIXES:
        raise InputError(f"--chart needs a name ending in {' or '.join(CHART_SUFFIXES)}: {chart}")
    if (html or chart) and not find_spec("matplotlib"):
        raise MachineError("--html and --chart need matplotlib: run `pip install matplotlib`")
    check_destinations((markdown, html, chart), sources)
    results = read_results(sources)
    records = records_of(results.table)
    summary = Summary(records)
    document = [*map(Paragraph, results.notes), *summary_document(summary)]
    files = [
        (html, lambda: _page(records, summary, document)),
        (chart, lambda: _chart(summary, (chart or Path()).suffix[1:].lower())),
    ]
    publish(document, markdown, files)


def _page(records: list[Record], summary: Summary, document: Document) -> bytes:
    from gemm_cli.render.html import page  # imports matplotlib

    return page(records, summary, document).encode()


def _chart(summary: Summary, image_format: str) -> bytes:
    from gemm_cli.render.charts import image, speedup_by_kind

    figure = speedup_by_kind(summary)
    if figure is None:
        raise InputError("--chart draws speed-ups over cuBLAS, and these results have none")
    return image(figure, image_format)
