"""`gemm sweep`."""

from collections.abc import Mapping
from typing import Any

import click

from gemm_cli.cli import options
from gemm_cli.cli.benchmark import run_tasks
from gemm_cli.cli.sections import SectionedCommand
from gemm_cli.render.text import printable
from gemm_cli.workloads import profiles
from gemm_cli.workloads.tasks import Task


class SweepCommand(SectionedCommand):
    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Built-in profiles"):
            formatter.write_dl(list(profiles.built_in().items()))


@click.command("sweep", cls=SweepCommand)
@options.profile_options
@options.shard_options
@options.run_options
@options.output_options
def command(**given: Any) -> None:
    """Verify and time the problems of PROFILE: a built-in name, or the path of a CSV file.

    The file's header names m, n and k, and optionally kind, transpose, class and the other
    problem options. A results file will do. A problem option narrows the column of its name, or
    fills it in where the profile lacks it.
    """
    run_tasks(tasks_from(given), given)


def tasks_from(given: Mapping[str, Any]) -> list[Task]:
    choices = options.choices_from(given)
    return profiles.load(
        given["profile"], choices, lambda note: click.echo(printable(note), err=True)
    )
