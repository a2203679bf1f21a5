"""The Python API: problems in, a DataFrame with the CSV's columns out.

Keyword arguments are the command line's options, and its own parser reads them.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import click
import pandas as pd

from gemm_cli import runner
from gemm_cli.cli import options as command_line
from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.render.names import problem_name
from gemm_cli.results.record import COLUMN_TYPES, COLUMNS, FAULTS, Record
from gemm_cli.workloads import profiles, tasks, values
from gemm_cli.workloads.tasks import Task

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
