"""What is said above and beneath results: the method, and the reason for each verdict."""

from collections import defaultdict
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from gemm_cli.render import reproduce
from gemm_cli.render.text import printable
from gemm_cli.results.record import FAULTS, Record
from gemm_cli.settings import Settings

DISTURBED = "! The GPU was throttled or busy with other work: these times may be too long."

_TIMINGS = {"cold": "cold L2", "warm": "warm L2", "sustained": "sustained load"}
_TIMERS = {"events": "CUDA events", "cupti": "CUPTI kernel time"}


def method(gpu: str, settings: Settings) -> str:
    if settings.device == "cpu":
        return f"{printable(gpu)}: {settings.data} data, verified but not timed"
    timing = f"{_TIMINGS[settings.timing]}, {_TIMERS[settings.timer]}"
    return f"{printable(gpu)}: {timing}, median, {settings.data} data"


def explain(console: Console, records: Iterable[Record], settings: Settings) -> None:
    """Each detail once, with the kernels that share it. A fault gets its command too."""
    sharing: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        if record.detail or record.status in FAULTS:
            sharing[record.status, record.detail].append(record)
    for (status, detail), rows in sorted(sharing.items(), key=lambda item: item[0][0] in FAULTS):
        names = ", ".join(printable(record.kernel) for record in rows)
        lead = names if status == "passed" else f"{names} {status}"
        lines = "\n".join(printable(line.expandtabs()) for line in detail.splitlines())
        if status in FAULTS:
            _paragraph(console, Text.assemble((f"{lead}: ", "bold red"), lines))
            again = printable(reproduce.command(rows[0], settings))
            console.print(f"    {again}", soft_wrap=True)  # unbroken, so that it can be pasted
        else:
            _paragraph(console, Text(f"{lead}: {lines}", "dim"))


def _paragraph(console: Console, text: Text) -> None:
    """Wrapped for a terminal. In a file or a pipe a message stays whole, for grep."""
    lines = text.wrap(console, console.width - 2) if console.is_terminal else text.split()
    for line in lines:
        line.rstrip()
        console.print(Text("  ") + line, soft_wrap=True)
