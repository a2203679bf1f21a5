"""The entry points: `gemm`, and the 20 classic programs."""

import sys
from pathlib import Path

from gemm_cli.cli.exits import run_to_exit
from gemm_cli.cli.group import gemm


def main() -> None:
    run_to_exit(gemm, "gemm")


def classic() -> None:
    """`sgemm_nt` and its siblings, told apart by the name they were started under."""
    from gemm_cli.cli.benchmark import kind_command

    name = Path(sys.argv[0]).stem
    run_to_exit(kind_command(name), name)
