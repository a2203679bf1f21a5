"""Results from files, folders and patterns, as one table."""

import glob
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gemm_cli.delimited import read_text
from gemm_cli.errors import InputError
from gemm_cli.results.output import RESULT_SUFFIXES
from gemm_cli.results.parsing import parse
from gemm_cli.results.record import COLUMNS, FIELD_NAMES, PROBLEM_COLUMNS, Record

_MEASUREMENT = [*PROBLEM_COLUMNS, "provider", "kernel", "status", "time_us", "gpu", "timestamp"]


@dataclass(frozen=True)
class Results:
    table: pd.DataFrame
    notes: list[str]  # what the reader should know of the files


def find_files(source: str) -> list[Path]:
    """A file; every CSV and JSON file in a folder, at any depth; or what a pattern matches."""
    places = [source] if Path(source).exists() else glob.glob(source, recursive=True)  # noqa: PTH207
    if not source or not places:
        raise InputError(f"cannot read {source}: no such file or folder")
    files = []
    for place in map(Path, places):
        if place.is_dir():
            inside = glob.glob("**", root_dir=place, recursive=True)  # noqa: PTH207 (skips hidden)
            paths = [place / name for name in inside if name.lower().endswith(RESULT_SUFFIXES)]
            files += [path for path in paths if path.is_file()]
        else:
            files.append(place)
    if not files:
        raise InputError(f"{source} holds no .csv or .json file")
    return sorted(files)


def read_results(sources: Iterable[str], columns: Collection[str] = COLUMNS) -> Results:
    """Reading only the `columns` that are needed is faster."""
    files = list(dict.fromkeys(path for source in sources for path in find_files(source)))
    if len(files) > 1:
        columns = {*columns, *_MEASUREMENT}
    tables, notes = [], []
    for path in files:
        parsed = parse(path, read_text(path), columns)
        if parsed.torn:
            notes.append(f"{path} is cut short: --resume completes its sweep.")
        if len(parsed.table):
            tables.append(parsed.table)
    if not tables:
        raise InputError(f"there are no results in {', '.join(map(str, files))}")
    return Results(tables[0] if len(tables) == 1 else _joined(tables), notes)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """A row that is in two files, as in one run's CSV and JSON, counts once."""
    table = pd.concat(tables, keys=range(len(tables)))
    file = pd.Series(table.index.get_level_values(0))
    table = table.reset_index(drop=True)
    first_file = file.groupby(group_numbers(table, _MEASUREMENT)).transform("min")
    return table[file == first_file].reset_index(drop=True)


def group_numbers(table: pd.DataFrame, columns: Iterable[str]) -> pd.Series:
    """The same number for rows that agree in the `columns`, counting up in order of appearance."""
    return table.groupby(list(columns), sort=False, dropna=False).ngroup()


def records_of(table: pd.DataFrame) -> list[Record]:
    names = [FIELD_NAMES[column] for column in table.columns]
    values = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return [Record(**dict(zip(names, row, strict=True))) for row in values]
