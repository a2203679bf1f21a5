"""The Python API: problems in, a DataFrame with the CSV's columns out.

Keyword arguments are the command line's options, and its own parser reads them.
"""

import click

from gemm_cli.cli import options as command_line
from gemm_cli.workloads import values

_DTYPES = {str: "str", float: "float64", int: "Int64", bool: "boolean"}
_FLAGS = {
    "kernels": "kernel",
    "kernel_files": "kernel-file",
    "defines": "D",
    "include_folders": "I",
}


@click.command(add_help_option=False)
@command_line.problem_option("--kind", type=command_line.parameters.Parsed(values.kind))
def _parser() -> None: ...
