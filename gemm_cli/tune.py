"""A tuning run: each problem searched, and its winner written as it is found."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from gemm_cli import tuning
from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.render import notes
from gemm_cli.render.console import PlainConsole
from gemm_cli.render.names import problem_name
from gemm_cli.render.progress import Progress
from gemm_cli.render.text import printable
from gemm_cli.results import output
from gemm_cli.results.record import Record
from gemm_cli.runner import Runner, conclude
from gemm_cli.settings import Settings
from gemm_cli.workloads import shards


def tune(problems: Iterable[Problem], settings: Settings, path: Path, overwrite: bool) -> int:
    """Returns the exit status."""
    if settings.device == "cpu":
        raise InputError("tuning compares times, and --device cpu gives none: use a GPU")
    output.check_writable(path)
    if output.holds_data(path) and not overwrite:
        raise InputError(f"{path} exists: give --overwrite to replace it")
    destination = output.StreamOutput if output.is_stream(path) else output.FileOutput
    console = PlainConsole(stderr=path == output.STANDARD_OUTPUT)
    problems = tuning.distinct(problems)
    progress = Progress([shards.cost(problem) for problem in problems])
    everything: list[Record] = []
    with closing(destination(path, tuning.TUNING_FILE)) as file, Runner(settings) as runner:
        for problem in problems:
            with progress.working_on(problem_name(problem)):
                records = runner.search(problem)
            if tuning.winner(records):
                file.append([records])
            console.print(f"{problem_name(problem)}: {_finding(records)}", soft_wrap=True)
            notes.explain(console, (row for row in records if row.status != "passed"), settings)
            everything += records
    status, reason = conclude(everything, settings)
    if reason:
        PlainConsole(stderr=True).print(f"Error: {printable(reason)}", soft_wrap=True)
    return status


def _finding(records: list[Record]) -> str:
    best = tuning.winner(records)
    if not best or not best.time_us:
        return "no kernel passed"
    found = f"{best.kernel}, split-k {best.split_k or 1}, {best.time_us:,.1f} µs"
    if best.auto:
        return f"{found}, the planner's pick"
    for pick in (record for record in records if record.auto and record.time_us):
        found += f", {(pick.time_us or 0) / best.time_us:.2f}× the planner's pick"
    return found
