"""A report as plain text in paragraphs and tables, before it is a terminal's, Markdown or HTML."""

import re
from dataclasses import dataclass
from typing import TypeAlias

LONGEST_CELL = 200
# Control characters, and the marks that reverse the direction of text.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: str = ""  # good, bad or none


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: range = range(0)  # the columns to align on the right
    left_out: int = 0  # rows that there is no room for

    @property
    def footer(self) -> str:
        return f"and {self.left_out:,} more" if self.left_out else ""


Document: TypeAlias = list[Paragraph | Table]


def visible(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelled out."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= LONGEST_CELL else line[: LONGEST_CELL - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ratio(value: float | None) -> str:
    return f"{value:.2f}×" if value else "–"
