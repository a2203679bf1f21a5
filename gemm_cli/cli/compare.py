"""`gemm compare`."""

from pathlib import Path
from typing import Any

import click

from gemm_cli.cli.parameters import Parsed
from gemm_cli.cli.report import markdown_option
from gemm_cli.results.criteria import MEASURES, Criteria, parse_jitter, parse_threshold

LISTED_ROWS = 20


@click.command("compare", context_settings={"allow_extra_args": True})
@click.argument("old")
@click.argument("new")
@click.option(
    "--threshold",
    type=Parsed(parse_threshold),
    default=f"{Criteria.threshold:.0%}",
    metavar="PERCENT",
    show_default=True,
    help="How much worse a row may be, beyond the noise.",
)
@click.option(
    "--by",
    type=click.Choice(MEASURES),
    default=Criteria.by,
    show_default=True,
    help="What to compare. Speed-ups over cuBLAS work across GPUs and timing methods.",
)
@click.option(
    "--jitter",
    "jitter_us",
    type=Parsed(parse_jitter),
    default=str(Criteria.jitter_us),
    metavar="MICROSECONDS",
    show_default=True,
    help="How far times move between runs. It counts as noise.",
)
@click.option("--gate-cublas", is_flag=True, help="Fail for a slower cuBLAS row too.")
@click.option(
    "--all", "everything", is_flag=True, help=f"List all rows, not {LISTED_ROWS} a table."
)
@markdown_option
@click.pass_context
def command(
    context: click.Context,
    /,
    old: str,
    new: str,
    everything: bool,
    markdown: Path | None,
    **criteria: Any,
) -> None:
    """Exit with 1 if a kernel no longer passes, a problem is missing, or a time is worse.

    OLD and NEW are each a results file (CSV or JSON), a folder of shards, or a quoted pattern such
    as 'new-*.csv'. The planner's pick is compared with the planner's pick, whatever its name.
    """
    if context.args:
        context.fail(
            f"got {len(context.args) + 2} paths for OLD and NEW. For shards, give each side as a "
            "folder or as a pattern in quotes, such as 'new-*.csv'"
        )
    from gemm_cli.render.comparison import comparison_document
    from gemm_cli.render.publishing import check_destinations, publish
    from gemm_cli.results.comparison import compare

    check_destinations([markdown], (old, new))
    comparison = compare(old, new, Criteria(**criteria))
    publish(comparison_document(comparison, None if everything else LISTED_ROWS), markdown)
    context.exit(comparison.exit_status)
