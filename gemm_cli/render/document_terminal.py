"""Documents on a terminal."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from gemm_cli.render.document import Document, Paragraph, Table
from gemm_cli.render.text import printable

_STYLES = {"good": "bold green", "bad": "bold red", "": ""}


def terminal(document: Document) -> Group:
    """Something for `Console.print`."""
    parts: list[RenderableType] = []
    for before, block in zip([None, *document], document, strict=False):
        if before and (isinstance(block, Table) or isinstance(before, Table)):
            parts.append(Text())
        if isinstance(block, Paragraph):
            parts.append(Text(printable(block.text), _STYLES[block.tone]))
        else:
            parts += [Text(printable(block.title), "bold"), _table(block)]
            if block.footer:
                parts.append(Text(block.footer))
    return Group(*parts)


def _table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        numeric = index in table.numeric
        drawn.add_column(
            Text(printable(name)),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    return drawn
