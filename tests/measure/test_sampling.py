"""The arithmetic of timing, which needs no GPU."""

from collections import Counter

import numpy as np
import pytest

from gemm_cli.measure import sampling
from gemm_cli.measure.statistics import estimate


@pytest.mark.parametrize("count", [6, 15, 100, 2000])
def test_the_interval_holds_the_true_median_95_times_in_100(count):
    draws = np.random.default_rng(0).lognormal(size=(2000, count))
    hits = [found.low <= 1 <= found.high for found in map(estimate, draws.tolist())]
    assert 0.94 < np.mean(hits) < 0.98


def test_sampling_stops_when_the_median_is_known_or_the_time_is_up():
    def taken(noise, time):
        random, samples = np.random.default_rng(0), []
        while count := sampling.samples_wanted(samples, time, None):
            samples += list(time * (1 + noise * random.random(count)))
        return samples

    assert len(taken(0.001, 10.0)) == 15
    assert 15 < len(noisy := taken(0.1, 10.0)) < len(taken(5, 10.0)) < 500
    assert estimate(noisy).is_within(0.01)
    assert len(taken(0.5, 1e6)) == 6


def test_turns_are_interleaved_and_nobody_always_goes_first():
    order = list(sampling.interleave({0: 3, 1: 3, 2: 4}))
    assert Counter(order) == {0: 3, 1: 3, 2: 4}
    assert [sorted(order[start : start + 3]) for start in (0, 3, 6)] == [[0, 1, 2]] * 3
    assert sorted(order[:9:3]) == [0, 1, 2]


def test_bursts_are_short_unless_one_launch_is_long():
    times = [3000.0, 50_000.0]
    assert list(sampling.bursts([0, 0, 0, 0, 1, 0], times)) == [[0, 0, 0], [0], [1], [0]]


def test_a_race_finds_the_fastest_through_noise():
    random = np.random.default_rng(0)
    times, samples = [12.0, 10.3, 10.0, 30.0], [[], [], [], []]
    while heat := sampling.next_heat(samples, times):
        for key, count in heat.items():
            samples[key] += list(times[key] * (1 + 0.05 * random.random(count)))
    assert sampling.standings(samples)[0] == 2
    assert len(samples[3]) == 3
