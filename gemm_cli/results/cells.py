"""Columns of text as typed values, however a spreadsheet has spelled them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gemm_cli.problem import EPILOGUES, KINDS, LARGEST_SIZE, ORDERS, TRANSPOSES
from gemm_cli.results.record import COLUMN_TYPES, STATUSES
from gemm_cli.workloads import cells as profile_cells

_CHOICES = {
    "kind": tuple(KINDS),
    "transpose": TRANSPOSES,
    "order": ORDERS,
    "epilogue": EPILOGUES,
    "status": STATUSES,
}
_LOWER_CASE = (*_CHOICES, "provider", "timing", "timer", "data")
_NEVER_BLANK = (*_CHOICES, "format", "m", "n", "k", "batch", "alpha", "beta", "provider", "kernel")
_POSITIVE = ("time_us", "speedup")
# A spreadsheet saves these in its own language.
_TRUE = ("true", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
_FALSE = ("false", "0", "0.0", "no", "n", "falsch", "faux", "falso", "onwaar")
_SPACES = re.compile(r"[\s'’]")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand, or one and a bit


class CellError(Exception):
    def __init__(self, column: str, cell: str, reason: str) -> None:
        super().__init__(f"column {column}: {repr(cell) if cell else 'a blank cell'} {reason}")
        self.column = column
        self.cell = cell


def typed(table: pd.DataFrame, text: Callable[[str], str], delimiter: str = ",") -> pd.DataFrame:
    """Each distinct cell is parsed once. `text` undoes what the file's format did to a string."""
    mark = _decimal_mark(table)
    parsers: dict[type, Callable[[str], Any]] = {
        str: text,
        int: lambda cell: _whole(cell, delimiter),
        bool: _truth,
        float: lambda cell: _real(cell, mark),
    }
    columns = {}
    for name in table:
        name = str(name)
        cells = table[name]
        if pd.api.types.is_float_dtype(cells):
            values = cells.to_numpy()
        else:
            values = _parse_distinct(name, cells, parsers[COLUMN_TYPES[name]])
        if COLUMN_TYPES[name] is float:
            values = _checked_reals(name, values.astype(float))
        columns[name] = pd.Series(values, dtype=values.dtype)
    return pd.DataFrame(columns)


def _parse_distinct(name: str, cells: pd.Series, parse: Callable[[str], Any]) -> NDArray[Any]:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = [_parse(name, _stripped(cell), parse) for cell in distinct.tolist()]
    return np.array(values, dtype=object if COLUMN_TYPES[name] is str else None)[codes]


def _stripped(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()


def _parse(name: str, cell: str, parse: Callable[[str], Any]) -> Any:
    if not cell and name in _NEVER_BLANK:
        raise CellError(name, cell, "needs a value")
    if not cell and COLUMN_TYPES[name] is not str:
        return False if name in ("auto", "tuned", "bias") else None
    try:
        value = parse(cell.lower() if name in _LOWER_CASE else cell)
    except ValueError as error:
        raise CellError(name, cell, str(error).removeprefix(f"{cell!r} ")) from error
    if name in _CHOICES and value not in _CHOICES[name]:
        raise CellError(name, cell, f"is not one of {', '.join(_CHOICES[name])}")
    if name in ("m", "n", "k", "batch") and not 1 <= value <= LARGEST_SIZE:
        raise CellError(name, cell, f"is not from 1 to {LARGEST_SIZE}")
    return value


def _checked_reals(name: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    if name in _NEVER_BLANK and np.isnan(values).any():
        raise CellError(name, "", "needs a value")
    if name in _POSITIVE and (wrong := values[(values <= 0) | np.isinf(values)]).size:
        raise CellError(name, f"{wrong[0]:g}", "is not a positive number")
    return values


def _truth(cell: str) -> bool:
    if cell.lower() not in _TRUE + _FALSE:
        raise ValueError("is neither true nor false")
    return cell.lower() in _TRUE


def _whole(cell: str, delimiter: str) -> int:
    if plain := re.fullmatch(r"(\d+)([.,]0{1,2})?", cell):  # a seed may be 0, or over any size
        return int(plain[1])
    return int(profile_cells.parse("m", cell, delimiter))


def _real(cell: str, mark: str | None) -> float:
    digits = _SPACES.sub("", cell).replace("−", "-")
    if mark is None and _EITHER_WAY.fullmatch(digits):
        raise ValueError("can be read two ways: save numbers without thousands separators")
    if mark and _mark_shown_by(digits) not in (mark, None):
        raise ValueError(f"does not have the decimal mark {mark!r} of the file's other numbers")
    try:
        return float(digits.replace("." if mark == "," else ",", "").replace(",", "."))
    except ValueError:
        raise ValueError("is not a number") from None


def _mark_shown_by(digits: str) -> str | None:
    """The decimal mark of a number that can be read in only one way."""
    marks = re.findall("[.,]", digits)
    if not marks or _EITHER_WAY.fullmatch(digits):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","  # what repeats is the thousands separator
    return str(marks[-1])


def _decimal_mark(table: pd.DataFrame) -> str | None:
    for name, cells in table.items():
        if COLUMN_TYPES[str(name)] is float and not pd.api.types.is_float_dtype(cells):
            for cell in cells.unique():
                if mark := _mark_shown_by(_SPACES.sub("", _stripped(cell))):
                    return mark
    return None
