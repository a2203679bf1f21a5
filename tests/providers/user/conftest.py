import numpy as np
import pytest

from gemm_cli.problem import KINDS, Problem
from gemm_cli.providers import user
from gemm_cli.providers.interface import Operands
from gemm_cli.providers.user.arrays import NUMPY_TYPES
from gemm_cli.settings import KernelFile, Settings


@pytest.fixture
def save(tmp_path):
    """Writes a file, and gives it as a KernelFile."""

    def save(text, file="mine.cu", **options):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return KernelFile(path, **options)

    return save


@pytest.fixture
def bind(emulator):
    """Binds a kernel to a problem with no data, which is enough to be refused."""

    def bind(file, kind="sgemm", transpose="nn", m=32, n=32, k=32, **options):
        problem = Problem(KINDS[kind], transpose, m, n, k, **options)
        (candidate,) = user.candidates(emulator, problem, Settings(kernel_files=(file,)))
        return candidate.bind(Operands(problem, 256, 256, 256, 0, 0))

    return bind


@pytest.fixture
def check_product():
    """Runs a kernel on small integers, and compares with NumPy."""

    def check_product(device, file, kind="sgemm", transpose="nn", **options):
        problem = Problem(KINDS[kind], transpose, 19, 37, 5, alpha=2, beta=-1, **options)
        random = np.random.default_rng(0)
        layouts = problem.a, problem.b, problem.c
        elements = problem.kind.input, problem.kind.input, problem.kind.output
        stored = [
            random.integers(-3, 4, layout.batch_stride * problem.batch).astype(NUMPY_TYPES[element])
            for layout, element in zip(layouts, elements, strict=True)
        ]
        addresses = [device.allocate(values.nbytes) for values in stored]
        (candidate,) = user.candidates(device, problem, Settings(kernel_files=(file,)))
        call = candidate.bind(Operands(problem, *addresses, 0, 0))
        for address, values in zip(addresses, stored, strict=True):
            device.write(address, values)
        call.launch()
        result = device.read(addresses[2], stored[2].size, stored[2].dtype)
        for address in addresses:
            device.free(address)

        def matrices(values, layout):
            shape = problem.batch, layout.rows, layout.columns
            strides = np.array([layout.batch_stride, layout.row_stride, layout.column_stride])
            return np.lib.stride_tricks.as_strided(values.astype(float), shape, 8 * strides)

        a, b, c = map(matrices, stored, layouts, strict=True)
        np.testing.assert_array_equal(matrices(result, problem.c), 2 * a @ b - c)
        return call

    return check_product
