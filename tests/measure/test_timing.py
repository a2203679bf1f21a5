"""Every way of timing fills in a row. How fast is for benchmarks to say."""

import pytest

from gemm_cli.settings import TIMINGS
from tests.bench import faults, measure, problem_of

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_row_has_its_samples_interval_and_speed_up(gpu, timing):
    problem = problem_of("bf16gemm", "nn", 512, 512, 512, beta=1)
    records = measure(gpu, problem, timing=timing, iterations=12)
    assert [record.provider for record in records] == ["cublas", "cublaslt", "gemm"]
    assert not faults(records)
    for record in records:
        assert (record.timing, record.samples) == (timing, 12)
        assert 0 < record.time_low_us <= record.time_us <= record.time_high_us
        assert record.speedup == min(row.time_us for row in records[:2]) / record.time_us


def test_cupti_names_the_kernels(gpu):
    pytest.importorskip("cupti")
    records = measure(gpu, problem_of("bf16gemm", "nn", 512, 512, 512), timer="cupti")
    assert not faults(records)
    assert all(record.time_us and record.detail for record in records)


@pytest.mark.parametrize(("epilogue", "how"), [("gelu", "epilogue"), ("silu", "separate kernel")])
def test_the_baseline_says_how_it_applies_an_epilogue(gpu, epilogue, how):
    records = measure(
        gpu, problem_of("bf16gemm", "tn", 256, 256, 256, epilogue=epilogue, bias=True)
    )
    assert not faults(records)
    assert "separate kernel" in records[0].detail
    assert how in records[1].detail
