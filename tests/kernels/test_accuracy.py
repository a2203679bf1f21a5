"""sgemm's emulated arithmetic against a plain fp32 loop, on any input."""

from contextlib import closing

import numpy as np
import pytest

from gemm_cli.device.interface import H200
from gemm_cli.kernels import catalogue, planner
from gemm_cli.providers.builtin import Planned
from tests.bench import problem_of, verifier_on

M, N = 48, 40


def ways(k, target=H200):
    """One plan for each way of splitting floats."""
    problem = problem_of("sgemm", "tn", M, N, k)
    return {
        f"{entry.math}-{entry.family}-{sum(plan.prepared)}-prepared": plan
        for entry in catalogue.entries_of(problem.kind)
        if entry.math != "fp32" and not catalogue.obstacle(entry, target)
        for plan in planner.plans(problem, entry, target, split_k=1)
    }


each_way = pytest.mark.parametrize("way", ways(64))


def draw(data, shape, random):
    normal = random.standard_normal(shape)
    return {
        "normal": normal,
        "uniform": random.uniform(-1, 1, shape),
        "positive": random.uniform(0, 1, shape),
        "wide": normal * np.exp(6 * random.standard_normal(shape)),
        "sparse": normal * (random.random(shape) < 0.05),
        "triangular": np.triu(normal),
        "graded": normal * np.exp2(random.integers(-30, 30, (shape[0], 1))),
        "tiny": normal * 1e-18,
        "huge": normal * 1e17,
    }[data].astype(np.float32)


def multiply(device, way, a, b):
    """a · bᵀ, and the arithmetic that ran."""
    if not (plan := ways(a.shape[1], device.target).get(way)):
        pytest.skip("this GPU lacks the instructions")
    candidate = Planned(device, plan)
    with closing(verifier_on(device)) as verifier:
        operands = verifier.prepare(plan.problem, [candidate]).operands
        device.write(operands.a, a)
        device.write(operands.b, b)
        math = candidate.bind(operands).math()
        return device.read(operands.c, M * N, np.float32).reshape(N, M).T, math


def plain_loop(a, b):
    """Fused multiply-adds in order: a product of two floats is exact in fp64."""
    sums = np.zeros((M, N), np.float32)
    with np.errstate(all="ignore"):
        for left, right in zip(a.T.astype(float), b.T.astype(float), strict=True):
            sums = (sums + np.outer(left, right)).astype(np.float32)
    return sums


def largest_error(found, a, b):
    a, b = a.astype(float), b.astype(float)
    return np.max(np.abs(found - a @ b.T) / np.maximum(np.abs(a) @ np.abs(b).T, 1e-300))


@each_way
@pytest.mark.parametrize("k", [64, 100, 1000])
def test_the_error_is_within_twice_that_of_plain_fp32(device, way, k):
    random = np.random.default_rng(k)
    for data in ("normal", "uniform", "positive", "wide", "graded", "tiny", "huge"):
        a, b = draw(data, (M, k), random), draw(data, (N, k), random)
        found, _ = multiply(device, way, a, b)
        assert largest_error(found, a, b) <= 2 * largest_error(plain_loop(a, b), a, b), data


@each_way
@pytest.mark.parametrize("data", ["sparse", "triangular"])
def test_sums_of_few_terms_keep_21_bits(device, way, data):
    random = np.random.default_rng(0)
    a, b = draw(data, (M, 128), random), draw(data, (N, 128), random)
    assert largest_error(multiply(device, way, a, b)[0], a, b) < 2**-21


@each_way
def test_inf_and_nan_land_where_plain_fp32_puts_them(device, way):
    random = np.random.default_rng(0)
    a, b = draw("normal", (M, 200), random), draw("normal", (N, 200), random)
    assert multiply(device, way, a, b)[1] == way.partition("-")[0]
    a[3, 7], a[5, 199], b[2, 0], b[9, 7] = np.inf, np.nan, -np.inf, 0
    a[11, 50] = b[13, 50] = 1e30  # finite, with a product that is not
    (found, math), expected = multiply(device, way, a, b), plain_loop(a, b)
    assert math == "fp32"
    for where in (np.isnan, np.isposinf, np.isneginf):
        assert where(expected).any()
        assert np.array_equal(where(found), where(expected))
