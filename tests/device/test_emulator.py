"""The emulator as a debugger, and as a stand-in for the hardware."""

import ctypes
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gemm_cli.device.interface import Kernel, Launch
from gemm_cli.errors import KernelFaultError, KernelHangError
from gemm_cli.kernels import catalogue, planner
from gemm_cli.providers.builtin import Planned
from gemm_cli.resources import KERNEL_SOURCES
from tests.bench import problem_of, verifier_on
from tests.command import gemm

VALUES = np.arange(64, dtype=np.float32)


def run(emulator, name):
    data = emulator.allocate(VALUES.nbytes)
    emulator.write(data, VALUES)
    kernel = Kernel(Path(__file__).with_name("mistakes.cu"), name)
    emulator.bind(Launch(kernel, (1,), (64,), (ctypes.c_void_p(data),)))()
    return emulator.read(data, 64, np.float32)


def test_a_deadlock_says_who_waits_on_what(emulator):
    with pytest.raises(KernelHangError) as caught:
        run(emulator, "waits_for_nobody")
    assert re.search(
        r"threads 0-31 wait at mistakes.cu:\d+ in mbarrier.* lacks 1 of 1 arrivals.*"
        r"threads 32-63 wait at mistakes.cu:\d+ in __syncthreads",
        str(caught.value),
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("reads_past_the_end", r"thread \(63, 0, 0\).* reads 4 bytes out of bounds: at byte 256"),
        ("writes_past_shared_memory", "outside shared memory: at byte 256 of a variable of 256"),
        ("misaligns", "misaligned access at mistakes.cu"),
    ],
)
def test_a_bad_access_is_reported(emulator, name, message):
    with pytest.raises(KernelFaultError, match=message):
        run(emulator, name)


@pytest.mark.parametrize(
    ("name", "expected"), [("doubles_a_copy", 2 * VALUES), ("reverses", VALUES[::-1])]
)
def test_a_missing_wait_gives_a_wrong_answer(emulator, name, expected):
    assert np.array_equal(run(emulator, f"{name}<true>"), expected)
    assert np.isnan(run(emulator, f"{name}<false>")).any()


def test_a_problem_too_large_is_refused_with_the_limit():
    result = gemm("sgemm", "--device", "cpu", "--m", 4096, "--n", 4096)
    assert result.returncode == 2
    assert "1024³" in result.stderr


def test_only_ptx_holds_inline_ptx_and_no_kernel_knows_of_the_emulator():
    for folder in ("common", "simt", "mma", "wgmma", "support"):
        for source in (KERNEL_SOURCES / folder).iterdir():
            assert not re.search(r"\basm\b|emulator::|EMULATOR", source.read_text()), source


@pytest.mark.gpu
@pytest.mark.parametrize(
    "entry",
    {(entry.kind, entry.family): entry for entry in catalogue.ENTRIES}.values(),
    ids=lambda entry: f"{entry.kind}-{entry.family}",
)
def test_the_emulator_and_the_gpu_give_the_same_bits_on_whole_numbers(gpu, emulator, entry):
    if reason := catalogue.obstacle(entry, gpu.target):
        pytest.skip(reason)
    problem = problem_of(entry.kind.name, "nt", 144, 80, 200)
    plan = planner.pick(problem, [entry], gpu.target)
    outputs = []
    for device in (gpu, emulator):
        candidate = Planned(device, plan)
        with closing(verifier_on(device, data="integers")) as verifier:
            trial = verifier.prepare(problem, [candidate])
            [verdict] = trial.verify()
            assert verdict.status == "passed", verdict.detail
            outputs.append(device.read(trial.operands.c, 144 * 80 * entry.kind.output.size))
    assert outputs[0].any()
    assert np.array_equal(*outputs)
