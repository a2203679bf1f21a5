"""Every built-in kernel, on drawn problems, by every plan that the planner considers."""

from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from gemm_cli.kernels import catalogue, planner
from gemm_cli.problem import EPILOGUES, ORDERS, TRANSPOSES, Problem
from gemm_cli.providers.builtin import Planned
from gemm_cli.settings import DATA
from tests.bench import entry_for, verify

EXAMPLES = {"cpu": 5, "0": 30}


def around(tile, most_tiles, aligned):
    """Sizes at and beside a tile's edges."""
    offsets = (0, 16, -16) if aligned else (1, -1, 0, 2, 4, -8, 7 - tile // 2)
    edges = st.builds(
        lambda count, offset: count * tile + offset,
        st.integers(0, most_tiles),
        st.sampled_from(offsets),
    )
    return edges.map(lambda size: max(size, 16 if aligned else 1))


@st.composite
def problems(draw, entry, most_tiles):
    kind, tile = entry.kind, entry.tile
    aligned = draw(st.booleans())
    sizes = [draw(around(side, most_tiles, aligned)) for side in (tile.x, tile.y)]
    m, n = draw(st.permutations(sizes))
    k = draw(around(tile.depth, max(3 * most_tiles, entry.stages + 2), aligned))
    if entry.math != kind.math:
        k += planner.SHALLOWEST_EMULATION
    scalars = (2, -3) if kind.scalar.is_integer else (0.3, -1.5)
    problem = Problem(
        kind,
        draw(st.sampled_from(TRANSPOSES)),
        m,
        n,
        k,
        batch=draw(st.sampled_from((1, 1, 2))),
        alpha=draw(st.sampled_from((1, 1, 0, *scalars))),
        beta=draw(st.sampled_from((0, 0, 0, 1, scalars[1]))),
        order=draw(st.sampled_from(ORDERS)),
        epilogue=draw(st.sampled_from(EPILOGUES[:2] if kind.output.is_integer else EPILOGUES)),
        bias=draw(st.booleans()),
    )
    paddings = st.sampled_from((0, 16) if aligned else (0, 1, 6))
    names = ("lda", "ldb", "ldc")
    return replace(problem, **{name: getattr(problem, name) + draw(paddings) for name in names})


@pytest.mark.parametrize("entry", catalogue.ENTRIES, ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_a_kernel_is_right_by_any_plan(device, device_name, entry):
    if reason := catalogue.obstacle(entry, device.target):
        pytest.skip(reason)

    @settings(
        max_examples=EXAMPLES[device_name],
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(problems(entry, most_tiles=2 if device_name == "cpu" else 4), st.data())
    def check(problem, choices):
        # With few multiprocessors, small problems have several waves and a partly filled last one.
        multiprocessors = choices.draw(st.sampled_from((2, 4, 132)))
        target = replace(device.target, multiprocessors=multiprocessors)
        split_k = choices.draw(st.sampled_from((None, None, 3, 11)))
        plans = planner.plans(problem.column_major(), entry, target, split_k)
        plan = plans[choices.draw(st.integers(0, len(plans) - 1))]
        note(repr(plan))
        data = choices.draw(st.sampled_from(DATA))
        with mock.patch.object(device, "target", target):
            [verdict] = verify(device, problem, [Planned(device, plan)], data=data)
        assert verdict.status == "passed", verdict.detail

    check()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("sgemm", "wgmma_fp16x3_128x128"),
        ("sgemm", "wgmma_tf32x3_128x96"),  # it has converters
        ("wgemm", "wgmma_128x256"),
        ("wgemm", "wgmma_128x128_alternating"),
        ("bf16gemm", "wgmma_128x256"),
        ("bf16gemm", "wgmma_192x192"),  # each consumer has a single slot
        ("igemm", "wgmma_128x256"),
        ("fp8gemm", "wgmma_256x128"),
        ("fp8gemm", "wgmma_128x160"),  # its last slot is half full
        ("fp8gemm", "wgmma_64x128"),  # its consumers divide steps
    ],
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"beta": 2, "bias": True},
        {"epilogue": "relu", "bias": True},
        {"epilogue": "gelu", "bias": True},
    ],
    ids=str,
)
def test_a_block_goes_from_one_deep_tile_to_the_next(device, kind, name, options):
    if kind == "igemm" and options.get("epilogue") == "gelu":
        pytest.skip("integers have no gelu")
    entry = entry_for(device, kind, name)
    problem = Problem(entry.kind, "tn", 272, 304, 9 * entry.tile.depth, **options)
    target = replace(device.target, multiprocessors=2)
    plans = [
        plan
        for plan in planner.plans(problem, entry, target)
        if plan.group in ((1, 1), (2, 1)) and (plan.slices == 1 or plan.whole_tiles)
        if entry.math == "tf32x3" or not plan.through_registers
    ]
    with mock.patch.object(device, "target", target):
        verdicts = verify(device, problem, [Planned(device, plan) for plan in plans])
    assert {(verdict.status, verdict.detail) for verdict in verdicts} == {("passed", "")}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("sgemm", "wgmma_fp16x3_128x128_shallow"),
        ("sgemm", "wgmma_tf32x3_64x16"),
        ("dgemm", "wgmma_dmma_256x64"),
        ("bf16gemm", "wgmma_192x192"),
        ("bf16gemm", "wgmma_64x128"),
        ("bf16gemm", "wgmma_64x64"),
        ("bf16gemm", "wgmma_64x32"),
        ("bf16gemm", "mma_64x64"),
    ],
)
@pytest.mark.parametrize("slices", [2, 5])
def test_slices_of_several_tiles_add_up_by_every_plan(device, kind, name, slices):
    entry = entry_for(device, kind, name)
    problem = Problem(entry.kind, "nt", 200, 136, 13 * entry.tile.depth, beta=2, bias=True)
    plans = planner.plans(problem, entry, device.target, slices)
    plans = [plan for plan in plans if plan.group in ((1, 1), (2, 1))]
    assert any(plan.in_cluster for plan in plans) == (device.target.capability == 90)
    verdicts = verify(device, problem, [Planned(device, plan) for plan in plans])
    assert {(verdict.status, verdict.detail) for verdict in verdicts} == {("passed", "")}
