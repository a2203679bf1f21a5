"""The median and its interval, with no assumption about how times are distributed."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

FEWEST_FOR_INTERVAL = 6  # the whole range of five samples misses the median 6% of the time


class Estimate(NamedTuple):
    median: float
    low: float
    high: float

    def is_within(self, share: float) -> bool:
        return max(self.high - self.median, self.median - self.low) <= share * self.median


def estimate(samples: Sequence[float]) -> Estimate:
    """The median and its 95% interval; of fewer than six samples, their range."""
    ordered = sorted(samples)
    count = len(ordered)
    median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    trimmed = _trimmed(count)
    return Estimate(median, ordered[trimmed], ordered[-1 - trimmed])


@cache
def _trimmed(count: int) -> int:
    """How many samples the interval leaves out at each end.

    The number of samples under the true median is binomial. The interval lies wholly above the
    median if that number is `trimmed` or less, and this may happen 2.5% of the time.
    """
    if count > 1000:  # the normal approximation, rounded to the safe side
        return int(count / 2 - 0.98 * count**0.5 - 0.5)
    trimmed, ways, tail = 0, 1, 1
    while True:
        ways = ways * (count - trimmed) // (trimmed + 1)
        tail += ways
        if 40 * tail > 2**count:
            return trimmed
        trimmed += 1
