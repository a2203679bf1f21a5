"""The user's own kernels: CUDA C++, .cubin and .ptx files, and Python functions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from gemm_cli.device.interface import Device
from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.providers.interface import Call, Candidate, Operands
from gemm_cli.providers.user import cuda, python
from gemm_cli.settings import KernelFile, Settings


class UserKernel(Protocol):
    @property
    def name(self) -> str: ...

    def bind(self, device: Device, operands: Operands) -> Call: ...


@dataclass(frozen=True)
class UserCandidate:
    name: str
    bind: Callable[[Operands], Call]
    provider: str = "user"
    auto: bool = False
    split_k: int | None = None
    workspace_bytes: int = 0


def candidates(device: Device, problem: Problem, settings: Settings) -> list[Candidate]:
    """One for each kernel file. A file that could run no problem at all is an InputError."""
    files = settings.kernel_files
    kernels = [_load(file, device, problem) for file in files]
    names = _distinct([kernel.name for kernel in kernels], files)
    return [
        UserCandidate(name, partial(kernel.bind, device))
        for name, kernel in zip(names, kernels, strict=True)
    ]


def _load(file: KernelFile, device: Device, problem: Problem) -> UserKernel:
    if not file.path.is_file():
        raise InputError(f"--kernel-file: {file.path} is not a file")
    try:
        match file.path.suffix:
            case ".py":
                return python.load(file)
            case ".cubin" | ".ptx":
                return cuda.load_binary(file, problem.kind)
            case ".cu" | ".cuh":
                return cuda.load_source(file, problem.kind, device.target.architecture)
    except OSError as error:
        raise InputError(f"--kernel-file: {error}") from None
    raise InputError(f"--kernel-file: {file.path} must end in .cu, .cuh, .cubin, .ptx or .py")


def _distinct(names: list[str], files: tuple[KernelFile, ...]) -> list[str]:
    """Results are joined by name, so kernels that share one get their file's, then a number."""
    seen: Counter[str] = Counter()
    distinct = []
    for name, file in zip(names, files, strict=True):
        label = name if names.count(name) == 1 else f"{file.path.name}:{name}"
        seen[label] += 1
        distinct.append(label if seen[label] == 1 else f"{label}#{seen[label]}")
    return distinct
