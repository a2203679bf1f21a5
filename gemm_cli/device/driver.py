"""The CUDA driver: starting it, asking it about GPUs, and turning its statuses into errors."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from cuda.bindings import driver as cuda

from gemm_cli.device.interface import Target
from gemm_cli.errors import KernelFaultError, KernelHangError, MachineError, OutOfMemoryError

_OLDEST_CUDA = 13_000
_WITHOUT_GPU = "or use --device cpu, which verifies the kernels without a GPU"

# After any of these, every call in this process fails in the same way.
_FAULTS = {
    "CUDA_ERROR_ASSERT",
    "CUDA_ERROR_CONTAINED",
    "CUDA_ERROR_HARDWARE_STACK_ERROR",
    "CUDA_ERROR_ILLEGAL_ADDRESS",
    "CUDA_ERROR_ILLEGAL_INSTRUCTION",
    "CUDA_ERROR_INVALID_ADDRESS_SPACE",
    "CUDA_ERROR_INVALID_PC",
    "CUDA_ERROR_LAUNCH_FAILED",
    "CUDA_ERROR_MISALIGNED_ADDRESS",
    "CUDA_ERROR_TENSOR_MEMORY_LEAK",
}


class DriverError(MachineError):
    """The driver turned a call down, and the GPU is still usable."""

    def __init__(self, function: str, reason: str) -> None:
        super().__init__(function, reason)
        self.function, self.reason = function, reason

    def __str__(self) -> str:
        return f"{self.function} failed: {self.reason}"


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls the driver, and gives what it returns beside its status."""
    status, *values = function(*arguments)
    if status:
        raise _error(function.__name__, status)
    return values[0] if len(values) == 1 else values


def _error(function: str, status: Any) -> Exception:
    _, description = cuda.cuGetErrorString(status)
    reason = f"{description.decode()} ({status.name})" if description else status.name
    if status.name in _FAULTS:
        return KernelFaultError(reason)
    if status.name == "CUDA_ERROR_LAUNCH_TIMEOUT":
        return KernelHangError(reason)
    if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
        return OutOfMemoryError("the GPU is out of memory: see what holds it with nvidia-smi")
    return DriverError(function, reason)


def cuda_version() -> str:
    """The newest CUDA that the driver runs, such as 13.0."""
    version = _version_number()
    return f"{version // 1000}.{version % 1000 // 10}"


def _version_number() -> int:
    try:
        return int(call(cuda.cuDriverGetVersion))
    except RuntimeError, DriverError:  # the bindings raise where there is no library to load
        raise MachineError(
            f"no NVIDIA driver was found: install one (580 or later), {_WITHOUT_GPU}"
        ) from None


def count_gpus() -> int:
    """Starts the driver. Raises MachineError unless it has a GPU to offer."""
    if _version_number() < _OLDEST_CUDA:
        raise MachineError(
            f"the NVIDIA driver runs CUDA up to {cuda_version()}, and 13.0 is needed: "
            f"install driver 580 or later, {_WITHOUT_GPU}"
        )
    try:
        call(cuda.cuInit, 0)
        return int(call(cuda.cuDeviceGetCount))
    except DriverError as error:
        raise MachineError(
            f"the NVIDIA driver offers no GPU: {error.reason}. Check nvidia-smi and "
            f"CUDA_VISIBLE_DEVICES, {_WITHOUT_GPU}"
        ) from None


def find_gpu(index: int) -> Any:
    """The driver's handle."""
    count = count_gpus()
    if not 0 <= index < count:
        present = "only GPU 0" if count == 1 else f"GPUs 0 to {count - 1}"
        raise MachineError(
            f"there is no GPU {index}: this machine has {present}. "
            f"Choose one from `gemm devices`, {_WITHOUT_GPU}"
        )
    return call(cuda.cuDeviceGet, index)


def describe_gpu(handle: Any) -> Target:
    def attribute(name: str) -> int:
        key = getattr(cuda.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(call(cuda.cuDeviceGetAttribute, key, handle))

    transfers = 2 * 1e3 * attribute("MEMORY_CLOCK_RATE")  # kilohertz, on both edges
    return Target(
        name=call(cuda.cuDeviceGetName, 256, handle).partition(b"\0")[0].decode(),
        capability=10 * attribute("COMPUTE_CAPABILITY_MAJOR")
        + attribute("COMPUTE_CAPABILITY_MINOR"),
        multiprocessors=attribute("MULTIPROCESSOR_COUNT"),
        shared_bytes=attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
        l2_bytes=attribute("L2_CACHE_SIZE"),
        bandwidth=transfers * attribute("GLOBAL_MEMORY_BUS_WIDTH") / 8,
        clock=1e3 * attribute("CLOCK_RATE"),
    )


def memory_bytes(handle: Any) -> int:
    return int(call(cuda.cuDeviceTotalMem, handle))


def gpu_uuid(handle: Any) -> str:
    """NVML's name for it. NVML's numbers differ from CUDA's."""
    return f"GPU-{UUID(bytes=call(cuda.cuDeviceGetUuid, handle).bytes)}"


def obstacle(target: Target) -> str | None:
    """Why a GPU cannot be used at all."""
    if target.capability >= 75:
        return None
    return (
        f"{target.name} has compute capability {target.capability / 10}, and CUDA 13 needs 7.5 "
        f"or later: choose another GPU, {_WITHOUT_GPU}"
    )
