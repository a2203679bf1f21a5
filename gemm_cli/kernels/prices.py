"""What a unit of each demand of demand.py costs, in microseconds. The values are in prices.json."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gemm_cli.kernels.entry import Entry


class Own(NamedTuple):
    """Factors for what sets one kernel apart from the others with its main loop."""

    step: float = 1.0
    alone: float = 1.0
    store: float = 1.0
    launch: float = 1.0


class Loop(NamedTuple):
    """Of one family's main loop, in one arithmetic."""

    multiply: float
    byte: float
    narrow_byte: float
    register_byte: float
    transposed_byte: float
    intake_byte: float  # a few multiprocessors cannot draw all of the memory's bandwidth
    # A block that has its multiprocessor to itself waits for its own latencies.
    alone: float  # a factor
    step: float
    register_latency: float


class Family(NamedTuple):
    # Exponents: 1 adds times up, and a large one takes the longest.
    overlap: float
    turns: float
    queues: float
    # Exponents of the part of the GPU that is busy: the less, the higher its clock and the
    # shorter its memory's latency.
    clock: float
    congestion: float
    # Factors.
    large_cluster: float  # on loads, where over two blocks must be neighbours
    lone_store: float  # what it adds to a store that one consumer has the tile to itself
    lone_activation: float
    # Times.
    launch: float
    tile: float
    latency: float
    loaded_byte: float
    outside_byte: float
    edge_byte: float
    requested_byte: float
    l2_byte: float
    unshared_byte: float
    straddling_byte: float
    short_line: float
    read_byte: float
    written_byte: float
    sum: float
    boxed_byte: float
    lined_sum: float
    direct_sum: float
    scattered_sum: float
    patched_sum: float
    misaligned_sum: float
    cluster_sum: float
    cluster_slice_sum: float
    reread_sum: float
    activated_sum: float
    cluster: float
    cluster_slice: float
    lockstep: float  # how much a step waits for each other block of its group
    group: float
    group_block: float


class Passes(NamedTuple):
    """Of the launches around a main loop."""

    prepare: float
    prepared_byte: float
    misaligned_byte: float
    guard: float
    reduce: float
    partial_byte: float
    slice: float


PATH = Path(__file__).with_suffix(".json")

_prices = json.loads(PATH.read_bytes())


def names_of(entry: Entry) -> tuple[str, str, str, str]:
    """Where the file has its prices."""
    return f"{entry.kind} {entry.name}", f"{entry.family} {entry.math}", entry.family, "passes"


@cache
def prices_of(entry: Entry) -> tuple[Own, Loop, Family, Passes]:
    """A kernel that has not been calibrated has those of its main loop."""
    own, loop, family, passes = (_prices.get(name, {}) for name in names_of(entry))
    return Own(**own), Loop(**loop), Family(**family), Passes(**passes)
