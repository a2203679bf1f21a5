"""The values that a problem's options and columns take, read from text.

A ValueError says what is wrong with the text; the caller adds where the text came from.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from gemm_cli.problem import EPILOGUES, KINDS, LARGEST_SIZE, ORDERS, TRANSPOSES, Kind

MOST_PROBLEMS = 100_000

# The values asked for, by the name of a field of Problem.
type Choices = Mapping[str, Sequence[Any]]

SIZE_COLUMNS = ("m", "n", "k", "batch", "lda", "ldb", "ldc")
SCALAR_COLUMNS = ("alpha", "beta")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?", re.IGNORECASE | re.ASCII)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def size(text: str, smallest: int = 1) -> int:
    number = Decimal(text) if _NUMBER.fullmatch(text) else None
    if number is None or not smallest <= number <= LARGEST_SIZE or number != int(number):
        raise ValueError(f"must be a whole number from {smallest} to {LARGEST_SIZE}, not {text!r}")
    return int(number)


def scalar(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError(f"must be a finite number, not {text!r}")
    return float(text)


def word(text: str, words: Sequence[str]) -> str:
    if text.lower() not in words:
        raise ValueError(f"must be one of {', '.join(words)}, not {text!r}")
    return text.lower()


def kind(text: str) -> Kind:
    """Takes `bf16` for `bf16gemm`, and likewise `tf32` and `fp8`."""
    if text.lower() in ("bf16", "tf32", "fp8"):
        text += "gemm"
    return KINDS[word(text, tuple(KINDS))]


def truth(text: str) -> bool:
    return _TRUTHS[word(text, tuple(_TRUTHS))]


PARSERS: dict[str, Callable[[str], Any]] = {
    "kind": kind,
    "transpose": partial(word, words=TRANSPOSES),
    **dict.fromkeys(("m", "n", "k", "batch"), size),
    **dict.fromkeys(SCALAR_COLUMNS, scalar),
    **dict.fromkeys(("lda", "ldb", "ldc"), size),
    "order": partial(word, words=ORDERS),
    "epilogue": partial(word, words=EPILOGUES),
    "bias": truth,
}
_ALL = {"kind": KINDS, "transpose": TRANSPOSES, "order": ORDERS, "epilogue": EPILOGUES}


def parse_list(name: str, text: str) -> list[Any]:
    """An option's values: a list of them, `all` for words, and ranges for sizes."""
    values: list[Any] = []
    for item in (item.strip() for item in text.split(",")):
        if item.lower() == "all" and name in _ALL:
            values += map(PARSERS[name], _ALL[name])
        elif name not in SIZE_COLUMNS:
            values.append(PARSERS[name](item))
        elif values and re.fullmatch(r"0\d\d", item):
            raise ValueError(f"commas separate sizes: write {text!r} with no thousands separator")
        else:
            sizes = _range(item) if ":" in item else [size(item)]
            if len(values) + len(sizes) > MOST_PROBLEMS:
                raise ValueError(too_many(len(values) + len(sizes)))
            values += sizes
    return list(dict.fromkeys(values))


def too_many(count: int) -> str:
    return f"that makes {count:,} problems, and the limit is {MOST_PROBLEMS:,}"


def _range(text: str) -> Sequence[int]:
    """`first:last`, `first:last:step` or `first:last:xFACTOR`, both ends included."""
    parts = re.fullmatch(r"([^:]+):([^:]+)(?::(x?)([^:]+))?", text, re.IGNORECASE)
    if not parts:
        raise ValueError(f"a range is FIRST:LAST:STEP or FIRST:LAST:xFACTOR, not {text!r}")
    first, last = size(parts[1]), size(parts[2])
    if first > last:
        raise ValueError(f"the range {text!r} is empty: put the smaller end first")
    try:
        step = size(parts[4] or "1", smallest=2 if parts[3] else 1)
    except ValueError as error:
        raise ValueError(f"the {'factor' if parts[3] else 'step'} of {text!r} {error}") from None
    if not parts[3]:
        return range(first, last + 1, step)
    powers = (first * step**power for power in range(last.bit_length()))
    return [value for value in powers if value <= last]
