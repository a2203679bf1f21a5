"""How many samples to take, and in what order. Pure functions; times are in microseconds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from gemm_cli.measure.statistics import FEWEST_FOR_INTERVAL, estimate

PRECISION = 0.01
OVERHEAD = 80.0  # about what the gate, the flush and the host add to a sample
TIME_CAP = 25_000.0  # for one candidate
RACE_CAP = 30_000.0  # for choosing among all the algorithms of one row
BURST = 10_000.0  # the power limit acts on means over far longer than this
REST = 0.75  # for each unit of time in a GEMM: brings a draw of 1.4 times the limit under it
MOST_AT_ONCE = 500  # samples between two readings of the stopwatch

_FEWEST_TO_JUDGE = 15  # fewer can agree by chance


def samples_wanted(samples: Sequence[float], guess: float, iterations: int | None) -> int:
    """How many more to take before asking again. `guess` is a rough time, for the first answer."""
    taken = len(samples)
    if iterations is not None:
        return min(iterations - taken, MOST_AT_ONCE)
    known = estimate(samples or [guess])
    affordable = max(FEWEST_FOR_INTERVAL, int(TIME_CAP / (known.median + OVERHEAD)))
    if taken >= _FEWEST_TO_JUDGE and known.is_within(PRECISION):
        return 0
    return max(0, min(affordable, max(_FEWEST_TO_JUDGE, taken * 3 // 2)) - taken)


def interleave(counts: Mapping[int, int]) -> Iterator[int]:
    """Each key as often as its count, in rounds that each start one key later."""
    for turn in range(max(counts.values(), default=0)):
        due = [key for key, count in counts.items() if count > turn]
        first = turn % len(due)
        yield from due[first:] + due[:first]


def bursts(order: Iterable[int], times: Sequence[float]) -> Iterator[list[int]]:
    """Cuts the order into runs that are short enough, or else hold one sample."""
    burst: list[int] = []
    length = 0.0
    for key in order:
        if burst and length + times[key] + OVERHEAD > BURST:
            yield burst
            burst, length = [], 0.0
        burst.append(key)
        length += times[key] + OVERHEAD
    if burst:
        yield burst


def next_heat(samples: Sequence[Sequence[float]], guesses: Sequence[float]) -> dict[int, int]:
    """The samples that a race for the fastest wants next; none once it is decided.

    Those still in the race are those with the most samples.
    """
    taken = max(map(len, samples), default=0)
    if len(samples) < 2:
        return {}
    if not taken:
        # One stray delay can hide the best of short kernels, but hardly of long ones.
        return dict.fromkeys(range(len(samples)), 1 if min(guesses) > 500 else 3)
    field = {key: estimate(times) for key, times in enumerate(samples) if len(times) == taken}
    leader = min(field, key=field.__getitem__)
    # With a true interval, stay only for a chance of a gain that would show.
    slack = 1.08 if taken == 1 else 1.03 if taken < FEWEST_FOR_INTERVAL else 1 - PRECISION / 2
    rivals = [key for key in field if key == leader or field[key].low < slack * field[leader].high]
    spent = sum(time + OVERHEAD for times in samples for time in times)
    if len(rivals) == 1 or (taken >= 3 and spent > RACE_CAP):
        return {}
    return dict.fromkeys(rivals, max(2, taken))


def standings(samples: Sequence[Sequence[float]]) -> list[int]:
    """The result of a race, fastest first."""
    return sorted(
        range(len(samples)),
        key=lambda key: (-len(samples[key]), estimate(samples[key] or [0.0]).median),
    )
