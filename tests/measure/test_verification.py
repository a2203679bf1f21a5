"""The verifier catches every faulty kernel, names the cause, and raises no false alarm."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pytest

from gemm_cli.errors import OutOfMemoryError
from gemm_cli.measure.bench import Bench
from gemm_cli.measure.reference import Capacity
from gemm_cli.measure.verification import SAYS_NOTHING
from gemm_cli.problem import KINDS, TRANSPOSES
from gemm_cli.providers import builtin, user
from gemm_cli.providers.interface import Call
from gemm_cli.settings import DATA, Settings
from tests.bench import faults, measure, problem_of, verifier_on, verify
from tests.faulty import faulty

SHAPE = 45, 50, 37

FAULTS = [
    ("skips_last_row", {}, "row 44 was never written"),
    ("skips_last_column", {}, "column 49 was never written"),
    ("skips_last_column", {"beta": 1}, "column 49 was never written"),
    ("drops_k_tail", {}, "the tail of k is dropped: the last 5 of 37"),
    ("ignores_alpha", {"alpha": 0.5}, "alpha is ignored"),
    ("ignores_alpha", {"alpha": 1.0000001}, "alpha is ignored"),
    ("ignores_beta", {"beta": 0.5}, "beta is ignored"),
    ("reads_c", {}, "C is read although beta is 0"),
    ("writes_past_c", {}, "wrote 1 element past the end of C"),
    ("writes_before_c", {}, "wrote 1 element before the start of C"),
    ("writes_padding", {"ldc": 48}, "wrote 1 element into the padding of C"),
    ("zeroes_one_tile", {}, "rows 16–31 of columns 32–47 came out as zero"),
    ("writes_zeros", {"alpha": 1e-6}, "came out as zero"),
    ("writes_one_nan", {}, "NaN in row 44 of column 49"),
    ("rounds_to_tf32", {}, "such as tf32"),
    ("changes_a", {}, "A was changed"),
    ("varies", {}, "the output varies between launches"),
    ("remembers", {}, "C holds the answer for earlier operands"),
]


def verdict_on(device, problem, file):
    candidates = user.candidates(device, problem, Settings(kernel_files=(file,)))
    [verdict] = verify(device, problem, candidates)
    return verdict


def pick(device, problem):
    [candidate] = builtin.candidates(device, problem, Settings())
    return candidate


@dataclass
class Altered:
    """A right kernel, whose launches go through `alter(launch, operands)`."""

    right: object
    alter: object

    def __getattr__(self, name):
        return getattr(self.right, name)

    def bind(self, operands):
        call = self.right.bind(operands)
        return Call(lambda: self.alter(call.launch, operands), call.math)


def test_the_fixture_passes_without_a_fault(device):
    problem = problem_of("sgemm", "nn", *SHAPE, alpha=0.5, beta=-2, ldc=48)
    verdict = verdict_on(device, problem, faulty("none"))
    assert (verdict.status, verdict.detail) == ("passed", "")
    assert 0 < verdict.error < 1e-6


@pytest.mark.parametrize(("fault", "options", "cause"), FAULTS)
def test_a_fault_is_caught_and_named(device, fault, options, cause):
    verdict = verdict_on(device, problem_of("sgemm", "nn", *SHAPE, **options), faulty(fault))
    assert verdict.status == "failed"
    assert cause in verdict.detail


def test_a_failure_gives_the_count_the_place_and_the_values(device):
    detail = verdict_on(device, problem_of("sgemm", "nn", *SHAPE), faulty("writes_one_nan")).detail
    assert "1 of 2,250 elements is wrong, at row 44, column 49: expected " in detail
    assert detail.endswith("got nan")


@pytest.mark.parametrize(
    ("transpose", "cause"), [("tn", "A is"), ("nt", "B is"), ("tt", "A and B")]
)
def test_an_ignored_transpose(device, transpose, cause):
    verdict = verdict_on(device, problem_of("sgemm", transpose, 40, 40, 40), faulty("none"))
    assert verdict.status == "failed"
    assert cause in verdict.detail
    assert "wrong transpose" in verdict.detail


@pytest.mark.parametrize("k", [8192, 65536])
def test_long_sums_in_fp16_pass_unless_a_tile_of_k_is_dropped(device, k):
    problem = problem_of("hgemm", "nn", 16, 16, k)
    assert verdict_on(device, problem, faulty("none", "half")).status == "passed"
    assert verdict_on(device, problem, faulty("drops_one_k_tile", "half")).status == "failed"


def test_the_last_element_of_a_batch(device):
    problem = problem_of("hgemm", "nn", 128, 128, 128, batch=7)

    def corrupt(launch, operands):
        launch()
        device.write(operands.c + 2 * (7 * 128 * 128 - 1), np.array([1000], np.float16))

    [verdict] = verify(device, problem, [Altered(pick(device, problem), corrupt)])
    assert verdict.status == "failed"
    assert "row 127, column 127 of matrix 6" in verdict.detail


def test_a_kernel_that_stops_working_once_it_is_verified(device):
    problem = problem_of("sgemm", "nn", *SHAPE)
    saved, launches = device.allocate(4 * 45 * 50), []

    def coast(launch, operands):
        launches.append(None)
        if len(launches) <= 4:  # one for each pass, and the repeat
            launch()
            device.copy(saved, operands.c, 4 * 45 * 50)
        device.copy(operands.c, saved, 4 * 45 * 50)

    with closing(Bench(device, Settings(iterations=3))) as bench:
        [record] = bench.measure(problem, [Altered(pick(device, problem), coast)])
    assert record.status == "failed"
    assert record.detail.startswith("last timed launch: C holds the answer for earlier operands")
    assert record.time_us is None


def test_a_fault_does_not_spoil_the_next_candidate(device):
    problem = problem_of("sgemm", "nn", *SHAPE)
    files = faulty("changes_a"), faulty("none"), faulty("writes_past_c"), faulty("none")
    verdicts = verify(
        device, problem, user.candidates(device, problem, Settings(kernel_files=files))
    )
    assert [verdict.status for verdict in verdicts] == ["failed", "passed"] * 2


def test_a_reference_in_many_panels_sees_the_same(device):
    problem = problem_of("sgemm", "nn", 45, 50, 300, beta=1)
    files = faulty("none"), faulty("skips_last_row")
    candidates = user.candidates(device, problem, Settings(kernel_files=files))
    with closing(verifier_on(device, Capacity(factor=2**12, product=200))) as verifier:
        in_panels = verifier.prepare(problem, candidates).verify()
    whole = verify(device, problem, candidates)
    assert [each.detail for each in in_panels] == [each.detail for each in whole]
    assert in_panels[0].error == pytest.approx(whole[0].error)


def test_a_problem_too_large_is_refused_with_the_bytes(device):
    with pytest.raises(OutOfMemoryError, match=r"needs [\d,]+ bytes .* are free"):
        verify(device, problem_of("dgemm", "nn", 10**6, 10**6, 8), [])


@pytest.mark.parametrize("kind", KINDS)
def test_no_false_alarm_for_any_data(device, device_name, kind):
    depths = (1, 2000) if device_name == "cpu" else (1, 17, 4096, 2**20)
    kernels = ("auto",) if device_name == "cpu" else ("all",)
    for k in depths:
        for data in DATA:
            problem = problem_of(kind, "tn", 32, 16, k)
            with closing(Bench(device, Settings(kernels=kernels))) as bench:
                candidates = bench.candidates(problem)
            # cuBLASLt's row takes the first algorithm that passes, so one is enough.
            passed = {}
            verdicts = verify(device, problem, candidates, data=data)
            for candidate, verdict in zip(candidates, verdicts, strict=True):
                if passed.get(candidate.name) is not True:
                    passed[candidate.name] = verdict.status != "failed" or verdict.detail
            assert set(passed.values()) == {True}, (k, data, passed)


def test_a_bound_that_says_nothing_says_so(device):
    problem = problem_of("hgemm", "tn", 16, 16, 2**17)
    [verdict] = verify(device, problem, [pick(device, problem)])
    assert (verdict.status, verdict.detail) == ("passed", SAYS_NOTHING)


@pytest.mark.parametrize("transpose", TRANSPOSES)
@pytest.mark.parametrize("shape", [(1, 105, 107), (1, 1, 1)])
def test_the_smallest_problems(device, shape, transpose):
    assert not faults(measure(device, problem_of("hgemm", transpose, *shape), kernels=("all",)))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("zeroes_one_tile", "rows 16–31 of columns 32–47 came out as zero"),
        ("skips_last_columns", "columns 4032–4095 were never written"),
    ],
)
def test_a_small_fault_in_a_large_output(gpu, fault, cause):
    assert cause in verdict_on(gpu, problem_of("sgemm", "nn", 4096, 4096, 64), faulty(fault)).detail


@pytest.mark.gpu
def test_over_two_to_the_31_outputs(gpu):
    problem = problem_of("wgemm", "nn", 50000, 50000, 64)
    right = pick(gpu, problem)

    def corrupt(launch, operands):
        launch()
        gpu.write(operands.c + 4 * (50000**2 - 1), np.array([1e6], np.float32))

    passed, failed = verify(gpu, problem, [right, Altered(right, corrupt)])
    assert passed.status == "passed"
    assert "row 49999, column 49999" in failed.detail
