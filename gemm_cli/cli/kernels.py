"""`gemm kernels`: the catalogue."""

import click

from gemm_cli.kernels.precompile import TARGETS
from gemm_cli.problem import KINDS

_ARCHITECTURE = click.Choice([*TARGETS, "sm_90"])


@click.command()
@click.argument("kind", type=click.Choice(list(KINDS)), required=False, metavar="[KIND]")
@click.option(
    "--arch",
    type=_ARCHITECTURE,
    default="sm_90a",
    show_default=True,
    help="List the kernels for this architecture.",
)
@click.option(
    "--build",
    type=_ARCHITECTURE,
    help="Compile all that this architecture can run into the cache, and list nothing.",
)
def command(kind: str | None, arch: str, build: str | None) -> None:
    """List the catalogue, or precompile it for a GPU. Neither needs a GPU.

    Registers are a thread's and shared memory is a block's, for aligned operands with k
    contiguous. Kernels are kept in $GEMM_CACHE, or else in ~/.cache/gemm.
    """
    from gemm_cli.kernels import cache, precompile
    from gemm_cli.render import catalogue

    if build and kind:
        raise click.UsageError("--build compiles every kind: leave KIND out")
    target = TARGETS.get(build or arch, TARGETS["sm_90a"])
    with catalogue.compiling(target.architecture) as progress:
        if build:
            count = precompile.build(target, progress)
        else:
            rows = precompile.describe_catalogue(target, kind, progress)
    if build:
        click.echo(f"{count} kernels are ready for {build}. The cache is {cache.cache_folder()}")
    else:
        catalogue.show(rows, target.architecture)
