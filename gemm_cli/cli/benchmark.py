"""`gemm sgemm` and the other kinds, and the classic `sgemm_nt` and its siblings."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from gemm_cli.cli import options
from gemm_cli.cli.sections import SectionedCommand
from gemm_cli.problem import KINDS
from gemm_cli.settings import Settings
from gemm_cli.workloads import schmoo, shards, tasks
from gemm_cli.workloads.tasks import Task

_HELP = """Verify and time {name}: {kind.input.name} A and B, {kind.output.name} C.

C = epilogue(alpha · op(A) · op(B) + beta · C), on cuBLAS and on the built-in kernels.

A LIST has commas between its values. SIZES is a list that may also hold ranges, FIRST:LAST:STEP
or FIRST:LAST:xFACTOR, as in 1:256:x2,4096. Every combination is run."""


def kind_command(name: str) -> click.Command:
    """`name` is a kind, or a classic spelling, which gives the transpose too."""
    kind = KINDS[name.partition("_")[0]]

    @click.command(name, cls=SectionedCommand, help=_HELP.format(name=name, kind=kind))
    @options.size_options
    @options.problem_option(
        "--schmoo",
        "length",
        type=click.IntRange(min=1),
        is_flag=False,
        flag_value=schmoo.DEFAULT_COUNT,
        metavar="[N]",
        help=f"The classic sweep of N random sizes, {schmoo.DEFAULT_COUNT} if N is left out.",
    )
    @options.shape_options
    @options.shard_options
    @options.run_options
    @options.output_options
    @click.help_option("-h", "--help")
    def command(**given: Any) -> None:
        run_tasks(tasks_from(name, given), given)

    return command


def tasks_from(name: str, given: Mapping[str, Any]) -> list[Task]:
    kind, _, transpose = name.partition("_")
    choices = {"kind": [KINDS[kind]], **options.choices_from(given)}
    if transpose and choices.setdefault("transpose", [transpose]) != [transpose]:
        raise click.UsageError(f"{name} fixes --transpose: for another, use `gemm {kind}`")
    if given["length"]:
        return tasks.from_schmoo(given["length"], given["seed"], choices)
    return tasks.from_options(choices, given["device"])


def share_and_settings(
    whole: Sequence[Task], given: Mapping[str, Any]
) -> tuple[Sequence[Task], Settings]:
    # Decided before sharding, so that a shard of one problem has the rows of its siblings.
    settings = options.settings_from(given, every_kernel=len(whole) == 1 or given["wide"])
    return shards.share(whole, *given["shard"]) if given["shard"] else whole, settings


def run_tasks(whole: Sequence[Task], given: Mapping[str, Any]) -> None:
    chosen, settings = share_and_settings(whole, given)
    if given["dry_run"]:
        from gemm_cli.render.profile import profile_text

        click.echo(profile_text(chosen), nl=False, color=True)
        return
    from gemm_cli import sweep
    from gemm_cli.results.exports import Exports

    files = {name: given[name] for name in ("csv", "json", "junit", "overwrite", "resume")}
    exports = Exports(settings, **files)
    if given["wide"] and exports.uses_standard_output:
        raise click.UsageError("--wide needs standard output: export to a file in place of -")
    click.get_current_context().exit(sweep.run(chosen, settings, exports, given["wide"]))
