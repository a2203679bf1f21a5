"""A kernel that faults or hangs costs one row, and the sweep goes on."""

import pytest

from gemm_cli import runner
from gemm_cli.settings import Settings
from tests.bench import problem_of
from tests.faulty import faulty

PROBLEMS = [problem_of("sgemm", "nn", m, 16, 16) for m in (16, 17)]


def statuses(device_name, fault, problems, **options):
    files = faulty("none"), faulty(fault)
    settings = Settings(device_name, ("simt_small",), files, iterations=3, **options)
    return [
        [(row.status, row.detail) for row in rows if not row.provider.startswith("cublas")]
        for rows in runner.run(problems, settings)
    ]


@pytest.mark.parametrize("fault", ["strays", "traps"])
def test_a_crash(device_name, fault):
    found = statuses(device_name, fault, PROBLEMS)
    assert [[status for status, _ in rows] for rows in found] == [
        ["passed", "passed", "crashed"]
    ] * 2


def test_a_hang(device_name):
    [[ours, right, (status, detail)]] = statuses(device_name, "spins", PROBLEMS[:1], timeout=1.5)
    assert (ours[0], right[0], status) == ("passed", "passed", "timeout")
    assert "--timeout" in detail
