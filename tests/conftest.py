"""The devices that tests run on. One suite serves the emulator and the GPU."""

import functools

import pytest

from gemm_cli.errors import MachineError


@functools.cache
def _open_gpu():
    """The first GPU, or the reason why there is none."""
    from gemm_cli.device.gpu import Gpu

    try:
        return Gpu(0)
    except MachineError as error:
        return str(error)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and isinstance(reason := _open_gpu(), str):
        pytest.skip(f"needs a GPU: {reason}")


@pytest.fixture(scope="session", params=["cpu", pytest.param("0", marks=pytest.mark.gpu)])
def device_name(request):
    return request.param


@pytest.fixture(scope="session")
def gpu():
    if isinstance(opened := _open_gpu(), str):
        pytest.skip(f"needs a GPU: {opened}")
    return opened


@pytest.fixture(scope="session")
def emulator():
    from gemm_cli.device.emulator import Emulator

    return Emulator()


@pytest.fixture(scope="session")
def device(device_name, request):
    return request.getfixturevalue("emulator" if device_name == "cpu" else "gpu")
