"""Kernels to cubins, each compiled once."""

import json
import re
from dataclasses import dataclass

from gemm_cli.device.interface import Kernel
from gemm_cli.kernels import cache, nvrtc
from gemm_cli.resources import KERNEL_SOURCES

_OPTIONS = (
    "--std=c++20",
    "--device-as-default-execution-space",  # so that plain constexpr functions compile
    "--ptxas-options=--verbose",
    "--no-cache",  # NVRTC's own would start the driver, and has no report to give on a hit
)


@dataclass(frozen=True)
class Binary:
    cubin: bytes
    symbol: str
    log: str  # the compiler's warnings and ptxas's report

    @property
    def registers(self) -> int:
        return self._reported(r"Used (\d+) registers")

    @property
    def spill_bytes(self) -> int:
        return self._reported(r"(\d+) bytes spill stores")

    @property
    def stack_bytes(self) -> int:
        return self._reported(r"(\d+) bytes stack frame")

    @property
    def shared_bytes(self) -> int:
        """Static shared memory."""
        return self._reported(r"(\d+) bytes smem")

    def _reported(self, pattern: str) -> int:
        report = self.log.partition(f"Compiling entry function '{self.symbol}'")[2]
        match = re.search(pattern, report.partition("Compiling entry function")[0])
        return int(match[1]) if match else 0


def compile_kernel(kernel: Kernel, architecture: str) -> Binary:
    """From the wheel, else from the user's cache, else from NVRTC. Raises CompileError."""
    if kernel.source.suffix in (".cubin", ".ptx"):
        return Binary(kernel.source.read_bytes(), kernel.entry, "")
    name = cache_name(kernel, architecture)
    if binary := _load(name):
        return binary
    binary = _compile(kernel, architecture)
    if name == cache_name(kernel, architecture):  # else a file was saved in the meantime
        cache.store(name, pack(binary))
    return binary


def cached_kernel(kernel: Kernel, architecture: str) -> Binary | None:
    return _load(cache_name(kernel, architecture))


def cache_name(kernel: Kernel, architecture: str) -> str:
    key = cache.digest([cache.source_digest(kernel), *_OPTIONS, nvrtc.version()])
    return f"{architecture}-{key}.kernel"


def _compile(kernel: Kernel, architecture: str) -> Binary:
    folders = (*kernel.include_folders, KERNEL_SOURCES, *nvrtc.header_folders())
    options = [
        *_OPTIONS,
        f"--gpu-architecture={architecture}",
        *(f"--define-macro={define}" for define in kernel.defines),
        *(f"--include-path={folder}" for folder in folders),
    ]
    source = kernel.source.read_bytes()
    return Binary(*nvrtc.compile_source(source, kernel.source, kernel.entry, options))


def pack(binary: Binary) -> bytes:
    """A checksum, a line of JSON and the cubin. The driver trusts a cubin to be whole."""
    content = json.dumps([binary.symbol, binary.log]).encode() + b"\n" + binary.cubin
    return cache.digest([content]).encode() + b"\n" + content


def _load(name: str) -> Binary | None:
    checksum, _, content = (cache.load(name) or b"").partition(b"\n")
    if checksum != cache.digest([content]).encode():
        return None
    description, _, cubin = content.partition(b"\n")
    return Binary(cubin, *json.loads(description))
