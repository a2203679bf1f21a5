"""Documents as GitHub's Markdown."""

import re

from gemm_cli.render.document import Document, Paragraph, Table
from gemm_cli.render.text import printable

# What Markdown, or GitHub after it, would act on: markup, mentions, issue numbers, links, emoji.
# An underscore inside a word is harmless, and most kernels' names have one.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:\S|www\.")


def markdown(document: Document) -> str:
    blocks = [
        _paragraph(block) if isinstance(block, Paragraph) else _table(block) for block in document
    ]
    return "\n\n".join(blocks) + "\n"


def _text(text: str) -> str:
    """Words that would be acted on go in code spans, the one place where nothing is."""
    text = printable(text)
    return _code(text) if _ACTIVE.search(text) else text


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + text + padding + fence


def _paragraph(paragraph: Paragraph) -> str:
    return f"**{_text(paragraph.text)}**" if paragraph.tone else _text(paragraph.text)


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(_text(cell).replace("|", r"\|") for cell in cells) + " |"


def _table(table: Table) -> str:
    rules = ["---:" if index in table.numeric else "---" for index in range(len(table.header))]
    lines = [f"### {_text(table.title)}", "", _row(table.header), f"| {' | '.join(rules)} |"]
    lines += map(_row, table.rows)
    return "\n".join([*lines, "", table.footer] if table.footer else lines)
