"""Activations at the ends of their range, by each way that sums leave a kernel."""

from contextlib import closing

import numpy as np
import pytest

from gemm_cli.kernels import planner
from gemm_cli.providers.builtin import Planned
from tests.bench import entry_for, problem_of, verifier_on

ARGUMENTS = np.array(
    [np.nan, np.inf, -np.inf, 2**100, -(2**100), 128, -128, -40, -8, -3, 0.5, 3, 0, 2**-100, 1, -1],
    float,
)
M, N, K = len(ARGUMENTS), 8, 16


def logistic(x):
    return 1 / (1 + np.exp(-x))


ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * logistic(np.sqrt(8 / np.pi) * (x + 0.044715 * x**3)),
    "silu": lambda x: x * logistic(x),
    "sigmoid": logistic,
}


def first_column(values):
    """A bf16 matrix with zeros in its other columns."""
    matrix = np.zeros((len(values), K), np.float32)
    matrix[:, 0] = values
    return (matrix.view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize("epilogue", ACTIVATIONS)
@pytest.mark.parametrize("name", ["wgmma_128x256", "wgmma_64x32", "mma_128x128"])
def test_an_extreme_value_gives_what_fp64_does(device, name, epilogue):
    problem = problem_of("bf16gemm", "tn", M, N, K, epilogue=epilogue)
    entry = entry_for(device, "bf16gemm", name)
    with np.errstate(all="ignore"):
        expected = np.tile(ACTIVATIONS[epilogue](ARGUMENTS), N)
    for plan in planner.plans(problem, entry, device.target, split_k=1):
        candidate = Planned(device, plan)
        with closing(verifier_on(device)) as verifier:
            operands = verifier.prepare(problem, [candidate]).operands
            device.write(operands.a, first_column(ARGUMENTS))
            device.write(operands.b, first_column(np.ones(N)))
            candidate.bind(operands).launch()
            bits = device.read(operands.c, M * N, np.uint16)
        found = (bits.astype(np.uint32) << 16).view(np.float32)
        np.testing.assert_allclose(found, expected, rtol=2**-8, atol=2**-119)
