"""The Python API: problems in, a DataFrame with the CSV's columns out. See docs/python-api.md.

Keyword arguments are the command line's options, and its own parser reads them.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click
import pandas as pd

from gemm_cli import runner
from gemm_cli.cli import benchmark
from gemm_cli.cli import sweep as sweep_command
from gemm_cli.errors import InputError
from gemm_cli.outcome import conclude
from gemm_cli.problem import KINDS
from gemm_cli.render.names import problem_name
from gemm_cli.results.reading import records_of
from gemm_cli.results.record import COLUMN_TYPES, COLUMNS, FAULTS, counted
from gemm_cli.settings import Settings
from gemm_cli.sweep import labelled
from gemm_cli.workloads.tasks import Task

__all__ = ["check", "run", "sweep"]

_DTYPES = {str: "str", float: "float64", int: "Int64", bool: "boolean"}
_EXTENTS = ("block", "tile")  # a tuple is one value of these, and a list one for each file
_ONLY_FOR_COMMANDS = ("csv", "json", "junit", "overwrite", "resume", "wide", "dry_run", "help")


def run(kind: str, **options: Any) -> pd.DataFrame:
    """What `gemm KIND` does: `run("sgemm", transpose="nt", m=[1024, 2048])`."""
    if kind not in KINDS:
        raise InputError(f"the kind must be one of {', '.join(KINDS)}, not {kind!r}")
    given = _parse(benchmark.kind_command(kind), options)
    return _measure(benchmark.tasks_from(kind, given), given)


def sweep(
    problems: str | os.PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any]], **options: Any
) -> pd.DataFrame:
    """What `gemm sweep` does, with a profile's name, its path, or its rows."""
    if isinstance(problems, str | os.PathLike):
        given = _parse(sweep_command.command, options, "--", os.fspath(problems))
        return _measure(sweep_command.tasks_from(given), given)
    table = problems if isinstance(problems, pd.DataFrame) else pd.DataFrame(list(problems))
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "problems.csv"), index=False)
        return sweep(path, **options)


def check(results: pd.DataFrame) -> None:
    """Raises AssertionError where the command would not exit with 0, naming each faulty row."""
    records = records_of(results[list(COLUMNS)])
    status, reason = conclude(records, results.attrs.get("settings", Settings(kernels=())))
    if status:
        faults = [
            f"{problem_name(record)}, {record.kernel}: {record.status}: {record.detail}"
            for record in records
            if record.status in FAULTS
        ]
        raise AssertionError("\n".join([reason, *faults]))


def _measure(whole: list[Task], given: Mapping[str, Any]) -> pd.DataFrame:
    tasks, settings = benchmark.share_and_settings(whole, given)
    measured = runner.run((task.problem for task in tasks), settings)
    rows = [
        record.row()
        for records, task in zip(measured, tasks, strict=True)
        for record in counted(labelled(records, task))
    ]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    table = table.astype({column: _DTYPES[type_] for column, type_ in COLUMN_TYPES.items()})
    table.attrs["settings"] = settings
    return table


def _parse(command: click.Command, options: Mapping[str, Any], *rest: str) -> dict[str, Any]:
    flags = {
        flag.lstrip("-").replace("-", "_"): (flag, parameter)
        for parameter in command.params
        if isinstance(parameter, click.Option) and parameter.name not in _ONLY_FOR_COMMANDS
        for flag in parameter.opts
    }
    if unknown := [name for name in options if name not in flags]:
        raise InputError(f"there is no option {unknown[0]!r}: choose from {', '.join(flags)}")
    words = [word for name, value in options.items() for word in _words(*flags[name], value)]
    try:
        return command.make_context(command.name, [*words, *rest]).params
    except click.ClickException as error:
        raise InputError(error.format_message()) from None


def _words(flag: str, option: click.Option, value: Any) -> Iterator[str]:
    if value is None or value is False:
        return
    if value is True:
        yield flag
    elif option.name in _EXTENTS and isinstance(value, tuple):
        yield from (flag, ",".join(map(str, value)))
    elif isinstance(value, Iterable) and not isinstance(value, str):
        values = list(value)
        if not values or not option.multiple:
            raise InputError(f"{flag} takes {'at least ' * option.multiple}one value, not {value}")
        for each in values:
            yield from _words(flag, option, each)
    else:
        yield from (flag, str(value))
