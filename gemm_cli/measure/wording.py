"""Counts and places as a failure names them: in the user's rows and columns, counted from 0."""

from gemm_cli.measure.matrices import Matrices, Region

_AXES = (("matrix", "matrices"), ("row", "rows"), ("column", "columns"))


def count(number: int, noun: str = "element") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(matrices: Matrices, batch: int, row: int, column: int) -> str:
    return f"row {row}, column {column}" + (f" of matrix {batch}" if matrices.shape[0] > 1 else "")


def box(matrices: Matrices, region: Region) -> str:
    """Such as "columns 4032–4095". An axis that is spanned whole goes unnamed."""
    batches, rows, columns = (
        "" if span == whole else _span(span, *names)
        for span, whole, names in zip(region, matrices.whole, _AXES, strict=True)
    )
    return " of ".join(filter(None, (rows, columns, batches)))


def _span(span: range, one: str, several: str) -> str:
    return f"{one} {span[0]}" if len(span) == 1 else f"{several} {span[0]}–{span[-1]}"
