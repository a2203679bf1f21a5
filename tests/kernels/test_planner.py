from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemm_cli.device.interface import H200
from gemm_cli.errors import UnsupportedError
from gemm_cli.kernels import catalogue, correction, cost, planner
from gemm_cli.kernels.launches import launches
from gemm_cli.kernels.parameters import divisor
from gemm_cli.kernels.precompile import TARGETS
from gemm_cli.problem import KINDS, TRANSPOSES
from gemm_cli.providers.interface import Operands
from tests.bench import problem_of

sizes = st.integers(0, 20).flatmap(lambda power: st.integers(2**power, 2 ** (power + 1)))


def pick(problem, target=H200, split_k=None):
    return planner.pick(problem, catalogue.entries_of(problem.kind), target, split_k)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.sampled_from(list(TARGETS.values())),
    st.sampled_from(["sgemm", "dgemm", "hgemm", "igemm"]),
    st.sampled_from(TRANSPOSES),
    st.tuples(sizes, sizes, sizes).filter(lambda shape: max(shape) * sorted(shape)[1] < 2**36),
)
def test_the_pick_fits_the_gpu_and_was_precompiled(target, kind, transpose, shape):
    problem = problem_of(kind, transpose, *shape)
    operands = Operands(problem, 256, 256, 256, 0, 256)
    for launch in launches(pick(problem, target), operands, target, 256):
        assert launch.shared_bytes <= target.shared_bytes
        assert 0 < launch.grid[0] < 2**31
        assert launch.grid[0] % launch.cluster == 0
        assert target.capability >= 90 or (launch.cluster == 1 and not launch.overlaps)
        assert launch.kernel in catalogue.instances(pick(problem, target).entry) or (
            launch.kernel.source.parent.name in ("support", "simt")
        )


def test_a_kind_that_the_gpu_lacks_is_refused_with_the_reason():
    with pytest.raises(UnsupportedError, match=r"needs compute capability 8\.9"):
        pick(problem_of("fp8gemm", "tn", 64, 64, 64), TARGETS["sm_80"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_forced_split_is_kept_and_a_deep_problem_gets_one(kind):
    problem = problem_of(kind, "nn", 64, 64, 100_000)
    assert pick(problem, split_k=7).slices == 7
    assert pick(problem, split_k=1).slices == 1
    assert pick(problem).items >= H200.multiprocessors / 2


def test_an_activation_costs_less_where_consumers_alternate():
    def added(name):
        entries = [entry for entry in catalogue.entries_of(KINDS["wgemm"]) if entry.name == name]
        plain = planner.pick(problem_of("wgemm", "nn", 4096, 4096, 4096), entries, H200)
        fused = replace(plain, problem=replace(plain.problem, epilogue="gelu"))
        return cost.microseconds(fused, H200) - cost.microseconds(plain, H200)

    assert 0 < added("wgmma_128x128_alternating") < added("wgmma_128x128") / 2


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.sampled_from(list(KINDS)), st.sampled_from(TRANSPOSES), st.tuples(sizes, sizes, sizes))
def test_a_correction_is_modest_at_any_size(kind, transpose, shape):
    plan = pick(problem_of(kind, transpose, *shape))
    price = cost.microseconds(plan, H200)
    assert 0.5 < correction.corrected([(price, plan)], H200)[0] / price < 2


def test_a_correction_ranks_only_hopper_plans_that_come_near():
    problem = problem_of("wgemm", "nn", 1024, 1024, 1024)
    plans = [
        planner.pick(problem, [entry], H200)
        for entry in catalogue.entries_of(problem.kind)
        if entry.family == "wgmma"
    ]
    liked = planner.best([(10, plan) for plan in plans], H200)
    other = next(plan for plan in plans if plan != liked)
    assert planner.best([(10.001, liked), (10, other)], H200) == liked
    assert planner.best([(10.001, liked), (10, other)], TARGETS["sm_80"]) == other
    assert planner.best([(12.1, liked), (10, other)], H200) == other


def test_a_shallow_sgemm_is_not_emulated():
    assert pick(problem_of("sgemm", "nn", 4096, 4096, 63)).entry.math == "fp32"


@given(st.integers(1, 2**31 - 1), st.integers(0, 2**31 - 1))
def test_division_by_multiplication(value, number):
    found = divisor(value)
    for dividend in (number, max(0, number // value * value - 1), 2**31 - 1):
        assert dividend * found.multiplier >> found.shift == dividend // value
