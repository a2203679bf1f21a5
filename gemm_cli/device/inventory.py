"""What this machine has of the things that gemm needs."""

from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

from gemm_cli.device import driver
from gemm_cli.device.emulator_compiler import HostCompiler
from gemm_cli.device.telemetry import driver_version
from gemm_cli.errors import MachineError

_LIBRARIES = {  # the distribution that holds each, and what installs it
    "cuBLAS": ("nvidia-cublas", "gemm-cli"),
    "NVRTC": ("nvidia-cuda-nvrtc", "gemm-cli"),
    "cuda-python": ("cuda-bindings", "gemm-cli"),
    "nvmath-python": ("nvmath-python", "gemm-cli"),
    "CUPTI, for --timer cupti": ("cupti-python", "'gemm-cli[cupti]'"),
    "matplotlib, for charts": ("matplotlib", "'gemm-cli[plots]'"),
}


class Finding(NamedTuple):
    subject: str
    text: str
    is_usable: bool = True


def gpus() -> list[Finding]:
    try:
        count = driver.count_gpus()
    except MachineError as error:
        return [Finding("GPU", str(error), is_usable=False)]
    return [_gpu(index) for index in range(count)]


def _gpu(index: int) -> Finding:
    handle = driver.find_gpu(index)
    target = driver.describe_gpu(handle)
    obstacle = driver.obstacle(target)
    description = (
        f"{target.name}, {target.architecture}, {target.multiprocessors} SMs, "
        f"{driver.memory_bytes(handle) / 2**30:.0f} GiB, {target.l2_bytes / 2**20:.0f} MiB of L2"
    )
    return Finding(f"GPU {index}", obstacle or description, is_usable=not obstacle)


def software() -> Iterator[Finding]:
    try:
        yield Finding("Driver", f"{driver_version() or 'present'}, CUDA {driver.cuda_version()}")
    except MachineError:
        yield Finding("Driver", "missing: install 580 or later", is_usable=False)
    for subject, (distribution, requirement) in _LIBRARIES.items():
        try:
            yield Finding(subject, metadata.version(distribution))
        except metadata.PackageNotFoundError:
            yield Finding(subject, f"missing: pip install {requirement}", is_usable=False)
    try:
        yield Finding("C++, for --device cpu", HostCompiler().version)
    except MachineError as error:
        yield Finding("C++, for --device cpu", str(error), is_usable=False)
