"""What a unit of each demand of cost.py costs, in microseconds. The values are in prices.json."""

import json
from pathlib import Path
from typing import NamedTuple


class Loop(NamedTuple):
    """Of one family's main loop, in one arithmetic."""

    multiply: float
    byte: float
    narrow_byte: float
    register_byte: float
    transposed_byte: float
    # A block that has its multiprocessor to itself waits for its own latencies.
    alone: float  # a factor
    step: float
    register_latency: float


class Family(NamedTuple):
    overlap: float  # an exponent: 1 adds times up, and a large one takes the longest
    launch: float
    tile: float
    latency: float
    loaded_byte: float
    l2_byte: float
    read_byte: float
    written_byte: float
    sum: float
    boxed_byte: float
    patched_sum: float
    misaligned_sum: float
    cluster_sum: float
    cluster: float
    cluster_slice: float
    pair: float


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
LOOPS = {tuple(name.split()): Loop(**values) for name, values in _prices["loops"].items()}
FAMILIES = {name: Family(**values) for name, values in _prices["families"].items()}
PASSES = Passes(**_prices["passes"])
