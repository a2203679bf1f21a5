"""A record's figures as the terminal shows them. One that was not measured is blank."""

from rich.text import Text

from gemm_cli.results.record import Record

_STYLES = {"passed": "green", "unsupported": "dim"}


def figure(value: float | None) -> str:
    """Three digits or more, without an exponent."""
    if value is None:
        return ""
    decimals = sum(value < limit for limit in (1000, 10, 1, 0.1))
    return f"{value:.{decimals}f}"


def error(record: Record) -> str:
    return "" if record.error is None else f"{record.error:.1e}" if record.error else "0"


def speedup(record: Record) -> Text:
    if record.speedup is None:
        return Text()
    return Text(f"{record.speedup:.2f}×", "bold" if record.speedup >= 1.005 else "")


def verdict(status: str, disturbed: bool | None) -> Text:
    text = Text(status, _STYLES.get(status, "bold red"))
    return text.append(" !", "bold yellow") if disturbed and status == "passed" else text
