"""Numbers as spreadsheets write them."""

import re
from decimal import Decimal
from typing import Any

from gemm_cli.workloads.values import PARSERS, SCALAR_COLUMNS, SIZE_COLUMNS, word

LETTER_COLUMNS = ("transa", "transb")  # BLAS's way to give the transpose

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,\s'’_])\d{3}((?P=mark)\d{3})*")
_GROUPED_FRACTION = re.compile(r"(?P<whole>.*\d{3})(?P<point>[.,])(?P<fraction>\d+)")
_SCIENTIFIC = re.compile(r"\d\.\d+e\+?\d{1,4}", re.IGNORECASE)


def parse(name: str, cell: str, delimiter: str) -> Any:
    """The value in a profile's column `name`, or a ValueError that says what is wrong."""
    if name in LETTER_COLUMNS:
        return word(cell, ("n", "t"))
    if name in SIZE_COLUMNS or name in SCALAR_COLUMNS:
        cell = _plain_number(cell.replace("−", "-"), name in SIZE_COLUMNS, delimiter)
    return PARSERS[name](cell)


def _plain_number(cell: str, is_size: bool, delimiter: str) -> str:
    """The number with a decimal point and no thousands separators."""
    if grouped := _GROUPED.fullmatch(cell):
        return _grouped_or_fraction(cell, grouped["mark"], is_size, delimiter)
    if (parts := _GROUPED_FRACTION.fullmatch(cell)) and (
        grouped := _GROUPED.fullmatch(parts["whole"])
    ):
        return f"{parts['whole'].replace(grouped['mark'], '')}.{parts['fraction']}"
    number = re.sub(r"^([+-]?\d*),(?=\d+($|[eE]))", r"\1.", cell)
    # 1.05E+06 is how a narrow column shows 1048576.
    if is_size and _SCIENTIFIC.fullmatch(number) and int(Decimal(number).as_tuple().exponent) > 0:
        raise ValueError(f"{cell!r} may have been rounded: write out all its digits")
    return number


def _grouped_or_fraction(cell: str, mark: str, is_size: bool, delimiter: str) -> str:
    """Is 1,500 fifteen hundred, or one and a half? Sizes are whole, which often settles it."""
    grouped, fraction = cell.replace(mark, ""), cell.replace(mark, ".")
    if mark not in ".," or cell.count(mark) > 1:
        return grouped
    if is_size and (delimiter == mark == "," or not cell.endswith("000")):
        return grouped
    if not is_size and mark == "." and delimiter != ";":
        return fraction
    raise ValueError(f"{cell!r} could be {grouped} or {float(fraction):g}: write one of those")
