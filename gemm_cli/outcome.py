"""What a run's rows come to: its exit status."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

from gemm_cli.errors import GemmError, InputError, MachineError
from gemm_cli.results.record import FAULTS, Record
from gemm_cli.settings import Settings

OUT_OF_MEMORY = "out of memory: "  # how such a row's detail starts


def conclude(records: Iterable[Record], settings: Settings) -> tuple[int, str]:
    """A run's exit status and, unless that is 0, one line for standard error that says why."""
    statuses: Counter[str] = Counter()
    too_large: Record | None = None
    kernels: dict[tuple[str, str, bool], Record] = {}  # a row of each: one that passed, if any did
    for record in records:
        statuses[record.status] += 1
        if record.status == "unsupported" and record.detail.startswith(OUT_OF_MEMORY):
            too_large = too_large or record
        key = record.provider, record.kernel, record.auto
        if record.status == "passed" or key not in kernels:
            kernels[key] = record

    if faults := [f"{statuses[status]} {status}" for status in FAULTS if statuses[status]]:
        return GemmError.exit_status, f"not every row passed: {', '.join(faults)}"
    if too_large:
        return MachineError.exit_status, f"{too_large.problem} is {too_large.detail}"
    for name, rows in _requested(list(kernels.values()), settings).items():
        if kernels and all(row.status != "passed" for row in rows):
            reason = f": {rows[0].detail}" if rows else ""
            return InputError.exit_status, f"{name} ran on no problem{reason}"
    if not statuses["passed"]:
        return InputError.exit_status, "nothing was checked: no kernel ran on any problem"
    return 0, ""


def _requested(rows: list[Record], settings: Settings) -> dict[str, list[Record]]:
    """Each thing that the user asked to have run, and its rows."""
    requested = {row.kernel: [row] for row in rows if row.provider == "user"}
    # Beside the user's own kernels, the planner's pick is only there for comparison.
    implied = ("none", "auto") if settings.kernel_files else ("none",)
    for pattern in settings.kernels:
        if pattern not in implied:
            requested[f"--kernel {pattern}"] = [row for row in rows if _answers(row, pattern)]
    return requested


def _answers(row: Record, pattern: str) -> bool:
    if pattern == "auto":
        return row.auto
    return row.provider == "gemm" and (pattern == "all" or fnmatchcase(row.kernel, pattern))
