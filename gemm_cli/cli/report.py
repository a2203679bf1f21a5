"""`gemm report`."""

from pathlib import Path

import click

_FILE = click.Path(path_type=Path, readable=False)

markdown_option = click.option(
    "--markdown",
    type=_FILE,
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Write Markdown to FILE, or to standard output.",
)


@click.command("report")
@click.argument("files", nargs=-1, required=True)
@markdown_option
@click.option("--html", type=_FILE, metavar="FILE", help="Write one page with charts and all rows.")
@click.option("--chart", type=_FILE, metavar="FILE", help="Draw speed-up by kind, as .svg or .png.")
def command(
    files: tuple[str, ...], markdown: Path | None, html: Path | None, chart: Path | None
) -> None:
    """Summarise saved results: counts, speed-ups by kind and class, and the worst problems.

    FILES are results in CSV or JSON, folders of them, or patterns. They are taken together.
    """
    from gemm_cli.render.report import report

    report(files, markdown, html, chart)
