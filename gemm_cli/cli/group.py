"""The `gemm` group. A command's module is imported only when that command is asked for."""

from importlib import import_module

import click

from gemm_cli import __version__
from gemm_cli.problem import KINDS, TRANSPOSES

CLASSIC_PROGRAMS = [f"{kind}gemm_{transpose}" for kind in "sdhiw" for transpose in TRANSPOSES]

# Each is `command` in the module of its name. The summaries are here so that help imports none.
SECTIONS = {
    "Many problems": {
        "sweep": "Run a profile by name, or a CSV of problems by path",
        "tune": "Search the catalogue for the fastest kernel for each problem",
    },
    "Saved results": {
        "compare": "Fail if new results are wrong, missing or slower than old ones",
        "report": "Make tables and charts",
    },
    "This installation": {
        "kernels": "List the catalogue, or precompile it for a GPU",
        "devices": "Show GPUs, driver, library versions, and what is missing",
    },
}
MODULES = [name for section in SECTIONS.values() for name in section]

EXAMPLES = """\b
Examples:
  gemm sgemm --transpose nt --m 4096     one problem, every kernel that fits
  gemm sgemm --device cpu                no GPU: verify in the emulator
  gemm bf16gemm --m 1:256:x2             a range of sizes
  gemm sgemm --kernel-file mine.cu       your own kernel
  gemm sweep ci --csv new.csv            a profile
  gemm compare old.csv new.csv           the regression gate

The classic spellings <s|d|h|i|w>gemm_<nn|nt|tn|tt>, such as sgemm_nt, work as commands and as
programs of their own. `gemm COMMAND --help` lists a command's options."""


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*KINDS, *MODULES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in KINDS or cmd_name in CLASSIC_PROGRAMS:
            from gemm_cli.cli.benchmark import kind_command

            return kind_command(cmd_name)
        if cmd_name in MODULES:
            command: click.Command = import_module(f"gemm_cli.cli.{cmd_name}").command
            return command
        from difflib import get_close_matches

        close = get_close_matches(cmd_name, [*self.list_commands(ctx), *CLASSIC_PROGRAMS], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        ctx.fail(f"No such command {cmd_name!r}.{hint}")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        kinds = {
            kind.name: f"{kind.input.name} in, {kind.output.name} out"
            + (f", multiplied as {kind.math}" if kind.math == "tf32" else "")
            for kind in KINDS.values()
        }
        width = max(map(len, self.list_commands(ctx)))
        for title, rows in {"Verify and time one kind of GEMM": kinds, **SECTIONS}.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in rows.items()])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(EXAMPLES)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="gemm %(version)s")
def gemm() -> None:
    """Benchmark and verify matrix multiplication on NVIDIA GPUs."""
