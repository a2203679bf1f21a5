"""`gemm tune`."""

from pathlib import Path
from typing import Any

import click

from gemm_cli.cli import options
from gemm_cli.cli.sections import SectionedCommand
from gemm_cli.cli.sweep import tasks_from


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
def command(out: Path, overwrite: bool, **given: Any) -> None:
    """Find the fastest kernel and split of k for each problem of PROFILE, on this GPU.

    PROFILE is as for `gemm sweep`. A later run uses the winners when it is given --tuning FILE.
    """
    from gemm_cli.tune import tune

    problems = [task.problem for task in tasks_from(given)]
    click.get_current_context().exit(tune(problems, options.settings_from(given), out, overwrite))
