"""How problems are run: every choice that is not part of a problem."""

from dataclasses import dataclass
from pathlib import Path

MATHS = ("any", "native")
DATA = ("normal", "uniform", "positive", "wide", "integers", "zeros")
TIMINGS = ("cold", "warm", "sustained")
TIMERS = ("events", "cupti")


@dataclass(frozen=True)
class KernelFile:
    """A user's kernel. Options left as None come from the file's `// gemm:` comment."""

    path: Path
    name: str | None = None
    block: tuple[int, ...] | None = None
    tile: tuple[int, int] | None = None
    shared_bytes: int | None = None
    defines: tuple[str, ...] = ()
    include_folders: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Settings:
    device: str = "0"  # a GPU's number, or "cpu"
    kernels: tuple[str, ...] = ("auto",)  # auto, all, none, names and globs
    kernel_files: tuple[KernelFile, ...] = ()
    math: str = "any"
    split_k: int | None = None  # None leaves it to the planner
    tuning: Path | None = None
    data: str = "normal"
    seed: int = 0
    timing: str = "cold"
    timer: str = "events"
    iterations: int | None = None  # None samples until the median is known to 1%
    dump: Path | None = None
    timeout: float | None = None  # --timeout: seconds for one kernel; None scales with the problem
