"""One row of the results: one kernel on one problem."""

import hashlib
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from gemm_cli.errors import InputError
from gemm_cli.problem import KINDS, Problem
from gemm_cli.settings import KernelFile, Settings

FORMAT = 1
STATUSES = ("passed", "failed", "unsupported", "crashed", "timeout")
FAULTS = ("failed", "crashed", "timeout")
BASELINES = ("cublas", "cublaslt")  # the providers that a speed-up is measured against
PROBLEM_COLUMNS = tuple(field.name for field in fields(Problem))


@dataclass(frozen=True, kw_only=True)
class Record:
    """The fields are the files' columns, in order. None and "" are blank cells.

    Build one with `Record.of`, which fills in the problem, the settings and the time.
    """

    format: int = FORMAT

    kind: str
    transpose: str
    m: int
    n: int
    k: int
    batch: int = 1
    alpha: float = 1.0
    beta: float = 0.0
    lda: int
    ldb: int
    ldc: int
    order: str = "col"
    epilogue: str = "none"
    bias: bool = False
    problem_class: str = ""  # the column `class`: a profile's label for the problem

    provider: str  # cublas, cublaslt, gemm or user
    kernel: str
    auto: bool = False  # the planner's pick
    tuned: bool = False  # the pick came from a tuning file
    split_k: int | None = None  # the slices of k that ran, where they are known
    math: str = ""  # the arithmetic that ran

    status: str
    detail: str = ""
    error: float | None = None

    time_us: float | None = None
    time_low_us: float | None = None
    time_high_us: float | None = None
    samples: int | None = None
    tflops: float | None = None
    gbps: float | None = None
    speedup: float | None = None

    timing: str = "cold"
    timer: str = "events"
    data: str = "normal"
    seed: int = 0
    options: str = ""  # the other settings, which a resumed sweep must share
    sm_clock_mhz: float | None = None
    power_w: float | None = None
    throttled: bool | None = None

    gpu: str = ""
    driver: str = ""
    cublas_version: str = ""
    version: str = ""
    timestamp: str = ""
    problem_rows: int = 1  # set on writing: with fewer rows in the file, the problem was cut off

    @classmethod
    def of(cls, problem: Problem, settings: Settings, **columns: Any) -> Record:
        """`columns` gives provider, kernel, status and whatever else is known."""
        known = {name: getattr(problem, name) for name in PROBLEM_COLUMNS}
        known["kind"] = problem.kind.name
        known["timestamp"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return cls(**(known | settings_columns(settings) | columns))

    @property
    def problem(self) -> Problem:
        values = {name: getattr(self, name) for name in PROBLEM_COLUMNS}
        values["kind"] = KINDS[self.kind]
        return Problem(**values)

    def row(self) -> dict[str, Any]:
        """The values by column name."""
        return {column: getattr(self, name) for column, name in FIELD_NAMES.items()}


FIELD_NAMES = {
    "class" if field.name == "problem_class" else field.name: field.name for field in fields(Record)
}
COLUMNS = tuple(FIELD_NAMES)
COLUMN_TYPES: dict[str, Any] = {  # str, int, float or bool
    column: (*get_args(field.type), field.type)[0]
    for column, field in zip(COLUMNS, fields(Record), strict=True)
}


def counted(records: list[Record]) -> list[Record]:
    """One problem's rows, each saying how many they are."""
    return [replace(record, problem_rows=len(records)) for record in records]


def settings_columns(settings: Settings) -> dict[str, Any]:
    """Every setting that decides which rows there are, or what they hold."""
    options = [f"kernel={','.join(sorted(set(settings.kernels)))}", f"math={settings.math}"]
    if settings.device == "cpu":
        options.append("device=cpu")
    if settings.iterations:
        options.append(f"iterations={settings.iterations}")
    if settings.split_k:
        options.append(f"split-k={settings.split_k}")
    if settings.tuning:
        options.append(f"tuning={_fingerprint(settings.tuning)}")
    options += sorted(f"kernel-file={_describe(file)}" for file in settings.kernel_files)
    return {
        "timing": settings.timing,
        "timer": settings.timer,
        "data": settings.data,
        "seed": settings.seed,
        "options": " ".join(options),
    }


def _describe(file: KernelFile) -> str:
    launch = (file.name, file.block, file.tile, file.shared_bytes, file.defines)
    return _fingerprint(file.path, repr(launch))


def _fingerprint(path: Path, salt: str = "") -> str:
    """A file's name and a digest of what it holds: moving it changes nothing, editing it does."""
    try:
        digest = hashlib.sha256(path.read_bytes() + salt.encode())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return f"{path.name}@{digest.hexdigest()[:8]}"
