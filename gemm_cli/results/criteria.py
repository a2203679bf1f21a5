"""What counts as a regression. The command line reads this, so it imports nothing heavy."""

import math
import re
from dataclasses import dataclass

MEASURES = ("time", "speedup")


@dataclass(frozen=True)
class Criteria:
    by: str = "time"
    threshold: float = 0.05  # a share of the old time
    # A whole run's times shift by up to this much, which no run's own interval shows.
    jitter_us: float = 1.5
    gate_cublas: bool = False


def parse_threshold(text: str) -> float:
    """`5%` and `5` are both five in a hundred."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(%?)", text.strip())
    if not match:
        raise ValueError(f"must be a percentage such as 5%, not {text!r}")
    percent = float(match[1])
    if 0 < percent < 1 and not match[2]:
        raise ValueError(f"{text} could be {percent * 100:g}% or {percent:g}%: write one of those")
    return percent / 100


def parse_jitter(text: str) -> float:
    try:
        microseconds = float(text)
    except ValueError:
        microseconds = math.nan
    if not 0 <= microseconds < math.inf:
        raise ValueError(f"must be a number of microseconds such as 0.5, not {text!r}")
    return microseconds
