"""A report as plain text in paragraphs and tables, before it is a terminal's, Markdown or HTML."""

from dataclasses import dataclass

LONGEST_CELL = 200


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


type Document = list[Paragraph | Table]


def first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= LONGEST_CELL else line[: LONGEST_CELL - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ratio(value: float | None) -> str:
    return f"{value:.2f}×" if value else "–"
