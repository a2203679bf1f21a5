"""What `gemm devices` prints."""

from rich.table import Table

from gemm_cli.device.inventory import Finding
from gemm_cli.render.console import PlainConsole
from gemm_cli.render.text import printable


def show(findings: list[Finding]) -> None:
    table = Table.grid(padding=(0, 2))
    for finding in findings:
        style = "" if finding.is_usable else "yellow"
        table.add_row(finding.subject, printable(finding.text), style=style)
    PlainConsole().print(table)
