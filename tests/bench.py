"""Running candidates in this process, which is faster than through the command."""

from contextlib import closing

import pytest

from gemm_cli.kernels import catalogue
from gemm_cli.measure.bench import Bench
from gemm_cli.measure.verification import Verifier
from gemm_cli.problem import KINDS, Problem
from gemm_cli.settings import Settings

_REFUSALS = {("cublas", "unsupported"), ("cublaslt", "unsupported")}


def problem_of(kind, transpose, m, n, k, **options):
    return Problem(KINDS[kind], transpose, m, n, k, **options)


def entry_for(device, kind, name):
    """Skips the test if the device cannot run that kernel."""
    [entry] = [entry for entry in catalogue.entries_of(KINDS[kind]) if entry.name == name]
    if reason := catalogue.obstacle(entry, device.target):
        pytest.skip(reason)
    return entry


def measure(device, problem, **options):
    """The records of the candidates that the options ask for."""
    with closing(Bench(device, Settings(**{"iterations": 1, **options}))) as bench:
        return bench.measure(problem, bench.candidates(problem))


def faults(records):
    """What did not pass, but for the problems that cuBLAS refuses."""
    return [
        f"{record.problem}, {record.kernel}: {record.status}, {record.detail}"
        for record in records
        if record.status != "passed" and (record.provider, record.status) not in _REFUSALS
    ]


def verifier_on(device, *capacity, **options):
    cublas = None
    if hasattr(device, "stream"):
        from gemm_cli.providers.cublas import Cublas

        cublas = Cublas(device)
    return Verifier(device, Settings(**options), cublas, *capacity)


def verify(device, problem, candidates, **options):
    """A verdict for each candidate, with no timing."""
    with closing(verifier_on(device, **options)) as verifier:
        return verifier.prepare(problem, candidates).verify()
