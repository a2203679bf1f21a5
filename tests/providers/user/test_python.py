import ctypes

import numpy as np
import pytest

from gemm_cli.errors import InputError, KernelFaultError, UnsupportedError
from gemm_cli.problem import BF16, E4M3, FP16, INT8
from gemm_cli.providers.user.arrays import DeviceArray, tensor_in

NUMPY = """
def matmul(a, b, c, alpha, beta):
    c[...] = alpha * (a.astype(c.dtype) @ b.astype(c.dtype)) + beta * c
"""
ON_GPU = {
    "cupy": """import cupy
def matmul(a, b, c, alpha, beta):
    a, b, c = map(cupy.asarray, (a, b, c))
    c[...] = alpha * (a[:, :, None] * b[None]).sum(1) + beta * c
""",
    "torch": """import torch
side = torch.cuda.Stream()
def matmul(a, b, c, alpha, beta):
    with torch.cuda.stream(side):
        a, b, c = map(torch.from_dlpack, (a, b, c))
        torch.cuda._sleep(20_000_000)
        c.addmm_(a, b, alpha=alpha, beta=beta)
""",
}


@pytest.mark.parametrize("kind", ["sgemm", "dgemm", "wgemm", "igemm"])
@pytest.mark.parametrize(("transpose", "order"), [("nt", "col"), ("tn", "row")])
def test_views_hide_the_layout(emulator, save, check_product, kind, transpose, order):
    check_product(emulator, save(NUMPY, "mine.py"), kind, transpose, order=order, lda=50, ldc=41)


def test_batches_are_asked_for(emulator, save, check_product):
    check_product(emulator, save(f"# gemm: --batched{NUMPY}", "batched.py"), batch=3)
    with pytest.raises(UnsupportedError, match="--batched"):
        check_product(emulator, save(NUMPY, "plain.py"), batch=3)


def test_a_first_call_that_autotunes_does_not_count(emulator, save, check_product):
    save(NUMPY, "neighbouring_module.py")
    source = """\ufefffrom neighbouring_module import matmul\r
trials = [3]\r
def tuned(*arguments):\r
    for _ in range(trials.pop() if trials else 1):\r
        matmul(*arguments)\r
"""
    check_product(emulator, save(source, "mine.py"))


@pytest.mark.gpu
@pytest.mark.parametrize("library", ON_GPU)
def test_the_array_interface_and_a_stream_of_its_own(gpu, save, check_product, library):
    pytest.importorskip(library)
    check_product(gpu, save(ON_GPU[library], "mine.py"), transpose="nt", lda=50)


@pytest.mark.parametrize(
    ("source", "name", "error", "message"),
    [
        ("\nimport not_installed", None, InputError, "mine.py:2: ModuleNotFoundError"),
        ("def f(:", None, InputError, "SyntaxError.*line 1"),
        ("raise SystemExit", None, InputError, "mine.py:1: SystemExit"),
        ("def f(a, b): pass", None, InputError, r"must take \(a, b, c, alpha, beta\)"),
        (NUMPY, "other", InputError, "no kernel other: it has matmul"),
        ("def f(*a): pass\ndef g(*a): pass", None, InputError, "several kernels"),
        ("def f(*a):\n    1 / 0", "f", KernelFaultError, "mine.py:2: ZeroDivisionError"),
        ("def f(*a): raise NotImplementedError('odd k')", "f", UnsupportedError, "odd k"),
    ],
)
def test_failures_are_explained(save, bind, source, name, error, message):
    with pytest.raises(error, match=message):
        bind(save(source, "mine.py", name=name))


def test_numpy_has_no_bf16(save, bind):
    with pytest.raises(UnsupportedError, match="NumPy has no bf16"):
        bind(save(NUMPY, "mine.py"), "bf16gemm")


@pytest.mark.parametrize("version", [None, (1, 0)])
@pytest.mark.parametrize(("element", "code"), [(INT8, 0), (FP16, 2), (BF16, 4), (E4M3, 10)])
def test_a_capsule_describes_device_memory(version, element, code):
    streams = []
    array = DeviceArray(
        0x7000, element, (3, 5), (element.size, 8 * element.size), 1, streams.append
    )
    for stream in (None, -1, 1, 0xABC0):
        capsule = array.__dlpack__(stream=stream, max_version=version)
    tensor = tensor_in(capsule)
    assert (tensor.data, tensor.byte_offset) == (0x7000, 0)
    assert (tensor.device_type, tensor.device_id) == array.__dlpack_device__() == (2, 1)
    assert (tensor.code, tensor.bits, tensor.lanes) == (code, 8 * element.size, 1)
    assert (tensor.ndim, tensor.shape[:2], tensor.strides[:2]) == (2, [3, 5], [1, 8])
    assert ctypes.sizeof(tensor) == 48
    assert streams == [0xABC0]


def test_the_array_interface_has_only_types_that_it_can_name():
    half = DeviceArray(0x7000, FP16, (3, 5), (2, 16), 0, print).__cuda_array_interface__
    assert (np.dtype(half["typestr"]), half["strides"]) == (np.float16, (2, 16))
    assert not hasattr(
        DeviceArray(0x7000, BF16, (3, 5), (2, 16), 0, print), "__cuda_array_interface__"
    )
