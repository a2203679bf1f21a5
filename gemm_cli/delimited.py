"""Tables of text as people save them: any usual delimiter, title lines, padding, blank rows."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gemm_cli.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = ",;\t|"
LARGEST_PREAMBLE = 1000  # lines above the header
_END = "\n# end"  # a comment, unless an open quotation swallows it


@dataclass(frozen=True)
class Header:
    line: int  # from 1
    delimiter: str
    names: tuple[str, ...]  # in lower case, with `_` for spaces and hyphens


@dataclass(frozen=True)
class Row:
    line: int  # where it starts, from 1
    cells: dict[str, str]  # by the header's names, without padding; "" where the row ends early


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def find_header(path: Path, text: str, required: Collection[str]) -> Header:
    """The first line that names all the `required` columns. `path` is for the message."""
    for number, line in enumerate(text.split("\n", LARGEST_PREAMBLE)[:LARGEST_PREAMBLE], 1):
        for delimiter in DELIMITERS:
            try:
                names = tuple(_column_name(cell) for cell in next(_reader(line, delimiter), []))
            except csv.Error:
                continue
            if set(required) <= set(names):
                return Header(number, delimiter, names)
    raise InputError(
        f"{path}: no header row names the columns {', '.join(required)}. The file must be UTF-8 "
        "text, with commas, semicolons or tabs between its columns"
    )


def read_rows(path: Path, text: str, header: Header) -> Iterator[Row]:
    """The rows under the header, less blank ones, `#` comments and repeats of the header.

    A row that starts with `#` but is as wide as the header is kept: `#1` may be a name.
    """
    reader = _reader(text.split("\n", header.line - 1)[-1] + _END, header.delimiter)
    line, width = header.line, len(header.names)
    try:
        for padded in reader:
            if padded and padded[-1].endswith(_END):
                raise csv.Error("a quotation mark is never closed")
            cells = [cell.strip() for cell in padded]
            if _holds_data(cells, header):
                if any(cells[width:]):
                    raise csv.Error(
                        f"{len(cells)} cells, but the header names {width} columns. "
                        f"Quote a value that holds {header.delimiter!r}"
                    )
                yield Row(line, dict(zip(header.names, cells + [""] * width, strict=False)))
            line = header.line + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def _reader(text: str, delimiter: str) -> Reader:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \t\xa0\ufeff#-").lower())


def _holds_data(cells: list[str], header: Header) -> bool:
    if not any(cells):
        return False
    if cells[0].startswith("#") and (len(cells) != len(header.names) or not any(cells[1:])):
        return False
    return any(_column_name(cell) != name for cell, name in zip(cells, header.names, strict=False))
