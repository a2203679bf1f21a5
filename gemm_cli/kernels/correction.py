"""What the cost model misses on Hopper: a small network, fitted to its errors.

It knows only plans that the model prices near the cheapest, and only ranks those.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gemm_cli.device.interface import Target
from gemm_cli.kernels.demand import demand
from gemm_cli.kernels.plan import LINE_BYTES, Plan

type Array = NDArray[np.float64]

PATH = Path(__file__).with_suffix(".json")
NEAR = 1.2  # times the cheapest plan's price
LONGEST = 500.0  # µs: few longer problems are timed, and there the model does as well alone
UNIT = 0.1  # of the network's output, which is the logarithm of a factor


class Network(NamedTuple):
    # For each feature.
    typical: Array
    highest: Array  # of those that were fitted: a larger problem is treated like the largest
    mean: Array
    spread: Array
    # One hidden layer.
    weights: Array
    offsets: Array
    outputs: Array

    def inputs(self, features: Array) -> Array:
        return (
            np.log1p(np.minimum(features, self.highest) / self.typical) - self.mean
        ) / self.spread

    def hidden(self, inputs: Array) -> Array:
        sums: Array = inputs @ self.weights + self.offsets
        return np.tanh(sums)

    def logarithms(self, hidden: Array) -> Array:
        """Of the factors on the prices."""
        logarithms: Array = UNIT * hidden @ self.outputs
        return logarithms


def corrected(priced: Sequence[tuple[float, Plan]], target: Target) -> Array:
    """Better estimates, in microseconds, from the model's."""
    prices: Array = np.array([price for price, _ in priced])
    if target.capability != 90 or prices.min() > LONGEST:
        return prices
    network = _network()
    inputs = network.inputs(np.array([features(price, plan, target) for price, plan in priced]))
    return prices * np.exp(network.logarithms(network.hidden(inputs)))


def features(price: float, plan: Plan, target: Target) -> list[float]:
    """The plan's demands, and the choices and alignments that those leave out. None is negative."""
    kind = plan.problem.kind
    return [
        price,
        *demand(plan, target),
        plan.entry.family == "wgmma",
        *plan.entry.tile[:2],
        *plan.tile_counts,
        *plan.group,
        plan.swapped,
        plan.slices,
        plan.whole_tiles > 0,
        kind.input.size,
        kind.output.size,
        *(side.k_major for side in plan.operands),
        *(side.leading * side.element_size % LINE_BYTES > 0 for side in plan.operands),
        math.gcd(plan.problem.ldc * kind.output.size, LINE_BYTES),
    ]


@cache
def _network() -> Network:
    return Network(
        **{name: np.array(values) for name, values in json.loads(PATH.read_bytes()).items()}
    )
