"""The examples pass the verifier, as the docs run them."""

import pytest

from gemm_cli import runner
from gemm_cli.problem import KINDS, Problem
from gemm_cli.resources import KERNEL_SOURCES
from gemm_cli.settings import KernelFile, Settings


def outcomes(device_name, examples, problems):
    files = tuple(KernelFile(KERNEL_SOURCES / "examples" / name) for name in examples)
    settings = Settings(device_name, ("none",), files, iterations=3)
    return [
        [
            row.status if row.status in ("passed", "unsupported") else row.detail
            for row in rows
            if row.provider == "user"
        ]
        for rows in runner.run(problems, settings)
    ]


def test_cuda_examples(device_name):
    passed, unsupported = "passed", "unsupported"
    problems = [
        Problem(KINDS["sgemm"], "nn", 45, 33, 70),
        Problem(KINDS["sgemm"], "nn", 33, 9, 5, alpha=0.5, beta=2, lda=40, ldc=35),
        Problem(KINDS["wgemm"], "nn", 80, 48, 32),
        Problem(KINDS["wgemm"], "nn", 16, 80, 48, alpha=-1, beta=0.25),
    ]
    assert outcomes(device_name, ["naive.cu", "tiled.cu", "wmma.cu"], problems) == [
        *[[passed, passed, unsupported]] * 2,
        *[[unsupported, unsupported, passed]] * 2,
    ]


@pytest.mark.gpu
def test_python_examples():
    pytest.importorskip("torch")
    pytest.importorskip("triton")
    problems = [
        Problem(KINDS["bf16gemm"], "nt", 300, 200, 100, beta=beta, ldc=310) for beta in (0.5, 0)
    ]
    found = outcomes("0", ["torch_matmul.py", "triton_matmul.py"], problems)
    assert found == [["passed"] * 2] * 2
