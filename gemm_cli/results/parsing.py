"""The text of one results file, CSV or JSON, as a table of typed columns."""

import io
import json
import re
from collections.abc import Collection
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from gemm_cli.delimited import Header, find_header, read_rows
from gemm_cli.errors import InputError
from gemm_cli.results.cells import CellError, typed
from gemm_cli.results.formats import unguarded
from gemm_cli.results.record import COLUMN_TYPES, COLUMNS, FORMAT, PROBLEM_COLUMNS, Record

# Without one of these, a comparison would quietly check less than it seems to.
_REQUIRED = (
    *("format", "kind", "transpose", "m", "n", "k", "batch", "alpha", "beta", "provider"),
    *("kernel", "auto", "status", "time_us", "speedup", "timing", "timer", "gpu"),
)
_DEFAULTS = {
    column: 0 if field.default is MISSING else field.default
    for column, field in zip(COLUMNS, fields(Record), strict=True)
}
_JSON_START = re.compile(r"\s*(\{|\[\s*([{\]]|$))")
_ROW_START = re.compile(r"\n\d+\W\w+gemm\W")


@dataclass(frozen=True)
class Parsed:
    table: pd.DataFrame
    names: tuple[str, ...]  # every column that the file has
    torn: bool  # it ended in the middle of a row, which is left out


def parse(path: Path, text: str, columns: Collection[str] = COLUMNS) -> Parsed:
    """The table has the `columns`, with defaults for any that are optional and absent."""
    wanted = [name for name in COLUMNS if name in columns or name in _REQUIRED]
    parsed = (_parse_json if _JSON_START.match(text) else _parse_csv)(path, text, wanted)
    for name in wanted:
        if name not in parsed.table:
            default = _DEFAULTS[name]
            blank_real = default is None and COLUMN_TYPES[name] is float
            parsed.table[name] = float("nan") if blank_real else default
    return parsed


def _check_columns(path: Path, table: pd.DataFrame) -> None:
    for version in pd.to_numeric(pd.Series(table["format"].unique()).astype(str), errors="coerce"):
        if version > FORMAT:
            raise InputError(
                f"{path} is in format {version:g}, and this release reads up to format {FORMAT}: "
                "upgrade gemm"
            )
    if missing := [name for name in _REQUIRED if name not in table]:
        raise InputError(f"{path} lacks these columns of a results file: {', '.join(missing)}")


def _parse_json(path: Path, text: str, wanted: list[str]) -> Parsed:
    rows, torn = _json_rows(path, text)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        rows = [rows if isinstance(rows, dict) else {}]
    names = tuple(rows[0]) if rows else COLUMNS
    if "format" not in names:
        raise InputError(f"{path} is not a results file: it is not a list of rows with a `format`")
    table = pd.DataFrame(
        {name: [row.get(name) for row in rows] for name in wanted if name in names}, dtype=object
    )
    _check_columns(path, table)
    try:
        for name in wanted:
            if name in table and COLUMN_TYPES[name] is float:
                table[name] = pd.to_numeric(table[name]).astype(float)
        return Parsed(typed(table, str), names, torn)
    except (CellError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def _json_rows(path: Path, text: str) -> tuple[Any, bool]:
    try:
        return json.loads(text), False
    except json.JSONDecodeError as error:
        # A file that was cut off has a whole row on each line but the last.
        lines = text.rstrip().removesuffix("]").rstrip()
        for whole in (lines, lines.rpartition("\n")[0]):
            try:
                return json.loads(whole.removesuffix(",") + "]"), True
            except json.JSONDecodeError:
                continue
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error


def _parse_csv(path: Path, text: str, wanted: list[str]) -> Parsed:
    try:
        header = find_header(path, text, ("format",))
    except InputError as error:
        raise InputError(f"not a results file: {error}") from error
    if twice := [name for name in wanted if header.names.count(name) > 1]:
        raise InputError(f"{path}, line {header.line}: two columns are named {twice[0]}")
    body = "".join(text.split("\n", header.line)[header.line :])
    end = _end_of_whole_rows(path, body, header)
    content = body[:end].encode()
    table = _read_cells(path, content, header, wanted, parse_reals=True)
    if table is None:
        table = _read_cells(path, content, header, wanted, parse_reals=False)
        assert table is not None
    table = _data_rows(table)
    _check_columns(path, table)
    try:
        table = typed(table, unguarded, header.delimiter)
        return Parsed(table, header.names, torn=bool(body[end:].strip()))
    except CellError as error:
        raise InputError(f"{path}{_line_of(path, text, header, error)}, {error}") from error


def _end_of_whole_rows(path: Path, body: str, header: Header) -> int:
    """A killed run may stop anywhere, even on a later line of a quoted cell."""
    end = body.rfind("\n") + 1
    quotes = body.count('"', 0, end)
    while quotes % 2:
        start = body.rfind("\n", 0, end - 1) + 1
        quotes -= body.count('"', start, end)
        end = start
    rest = body[end:]
    if _ROW_START.search(rest):
        line = header.line + 1 + body.count("\n", 0, end)
        raise InputError(f"{path}, line {line}: a quotation mark is never closed")
    cells = re.sub(r'"[^"]*("|$)', "", rest).count(header.delimiter) + 1
    return len(body) if cells >= len(header.names) and rest.count('"') % 2 == 0 else end


def _read_cells(
    path: Path, content: bytes, header: Header, wanted: list[str], parse_reals: bool
) -> pd.DataFrame | None:
    """Measurements, nearly all distinct, are fastest as floats. None if pandas cannot read them."""
    places = {index: name for index, name in enumerate(header.names) if name in wanted}
    # pandas may misread a number's last bit, which would make alpha or beta another problem's.
    measured = (name for name in wanted if COLUMN_TYPES[name] is float)
    inexact = set(measured) - set(PROBLEM_COLUMNS) if parse_reals else set()
    reals = [index for index, name in places.items() if name in inexact]
    blanks: dict[Any, list[str]] = {index: ["", "nan"] for index in reals}
    blank_row = header.delimiter.encode() * (len(header.names) - 1) + b"\n"  # sets the width
    try:
        table = pd.read_csv(
            io.BytesIO(blank_row + content),
            sep=header.delimiter,
            header=None,
            usecols=list(places),
            dtype={index: float if index in reals else "category" for index in places},
            keep_default_na=False,
            na_values=blanks,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path}: {error}") from error
    except ValueError:
        return None
    return table.rename(columns=places)


def _data_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Less blank rows, remarks, totals, and the headers of files that were joined with `cat`."""
    is_data = pd.Series(False, table.index)
    for name in ("format", "transpose", "provider", "status"):
        if name in table:
            cells = table[name].cat.categories.astype(str)
            plain = cells.str.strip(" \t\xa0\ufeff").str.lower()
            filled = plain.str.isdecimal() if name == "format" else ~plain.isin(["", name])
            is_data |= table[name].isin(cells[filled])
    return table[is_data]


def _line_of(path: Path, text: str, header: Header, error: CellError) -> str:
    for row in read_rows(path, text, header):
        if row.cells[error.column] == error.cell:
            return f", line {row.line}"
    return ""
