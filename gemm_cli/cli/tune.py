"""`gemm tune`."""

from pathlib import Path
from typing import Any

import click

from gemm_cli.cli import options
from gemm_cli.cli.sections import SectionedCommand
from gemm_cli.render.text import printable
from gemm_cli.workloads import profiles


@click.command("tune", cls=SectionedCommand)
@options.profile_options
@options.math_option
@options.measure_options
@options.option(
    "Output",
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    required=True,
    help="The tuning file to write; - is standard output.",
)
@options.option("Output", "--overwrite", is_flag=True, help="Replace the file if it exists.")
def command(profile: str, out: Path, overwrite: bool, **given: Any) -> None:
    """Find the fastest kernel and split of k for each problem of PROFILE, on this GPU.

    PROFILE is as for `gemm sweep`. A later run uses the winners when it is given --tuning FILE.
    """
    from gemm_cli.tune import tune

    choices = options.choices_from(given)
    tasks = profiles.load(profile, choices, lambda note: click.echo(printable(note), err=True))
    problems = [task.problem for task in tasks]
    click.get_current_context().exit(tune(problems, options.settings_from(given), out, overwrite))
