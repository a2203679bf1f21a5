"""Records as CSV and JSON text, a problem at a time."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gemm_cli.results.record import COLUMN_TYPES, COLUMNS, PROBLEM_COLUMNS, Record

# A spreadsheet would run such a cell as a formula, so it is written after an apostrophe. The
# pattern looks past apostrophes, which lets a reader take exactly one off again.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


@dataclass(frozen=True)
class Format:
    """A document that can grow: the head, the problems between separators, then the tail."""

    head: str
    encode: Callable[[list[Record]], str]
    separator: str = ""
    tail: str = ""


def unguarded(cell: str) -> str:
    """A CSV cell's text, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _plain_values(record: Record) -> dict[str, Any]:
    """Python's own types, with measurements cut to seven digits."""
    values = {}
    for column, value in record.row().items():
        if value is not None:
            value = COLUMN_TYPES[column](value)
        if isinstance(value, float) and column not in PROBLEM_COLUMNS:
            value = float(f"{value:.7g}")
        values[column] = value
    return values


def csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    text = "'" + value if _FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv_rows(records: list[Record]) -> str:
    return "".join(
        ",".join(map(csv_cell, _plain_values(record).values())) + "\n" for record in records
    )


def _json_row(record: Record) -> str:
    values = _plain_values(record)
    for column, value in values.items():
        if isinstance(value, float) and not math.isfinite(value):
            values[column] = None  # JSON has no NaN or infinity
    return json.dumps(values)


CSV = Format(",".join(COLUMNS) + "\n", _csv_rows)
JSON = Format("[\n", lambda records: ",\n".join(map(_json_row, records)), ",\n", "\n]\n")
