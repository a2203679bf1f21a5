"""Option values that click has no type for."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gemm_cli.workloads import values

MOST_ITERATIONS = 1_000_000
LONGEST_TIMEOUT = 86_400


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # generic in later clicks
    """Whatever `parse` makes of the text. Its ValueError becomes a message naming the option."""

    name = "text"

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def device(text: str) -> str:
    if re.fullmatch(r"[0-9]{1,4}", text):
        return str(int(text))
    if text.lower() != "cpu":
        raise ValueError(f"must be a GPU's number or cpu, not {text!r}")
    return "cpu"


def shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise ValueError(f"must be I/N with I from 1 to N, such as 1/4, not {text!r}")
    return int(parts[1]), int(parts[2])


def seconds(text: str) -> float:
    if not 0 < values.scalar(text) <= LONGEST_TIMEOUT:
        raise ValueError(f"must be above 0 and at most {LONGEST_TIMEOUT}, not {text!r}")
    return float(text)


def extents(text: str, counts: tuple[int, ...]) -> tuple[int, ...]:
    parts = re.split("[,x]", text)
    if len(parts) not in counts:
        raise ValueError(f"must be sizes such as 16,16, not {text!r}")
    return tuple(values.size(part.strip()) for part in parts)


def kernel_file(text: str) -> tuple[Path, str | None]:
    """PATH[:NAME]. Either part may hold colons of its own, as `mine.cu:space::name` does."""
    for end in (len(text), *(colon.start() for colon in re.finditer(":", text))):
        if os.path.isfile(text[:end]):  # noqa: PTH113 (Path.is_file raises on a long name)
            return Path(text[:end]), text[end + 1 :] or None
    raise ValueError(f"there is no file {text.partition(':')[0]!r}")
