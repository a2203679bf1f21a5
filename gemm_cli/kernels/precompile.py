"""Compiling many kernels at once: for the wheel, for another GPU, and for the catalogue's list."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gemm_cli.device.interface import H200, Kernel, Target
from gemm_cli.kernels import cache
from gemm_cli.kernels.compiler import Binary, cache_name, cached_kernel, compile_kernel, pack
from gemm_cli.kernels.entry import PACKED, Entry
from gemm_cli.problem import KINDS

type Progress = Callable[[int, int], None]  # told how many are done, of how many

# The most shared memory that a block can have, in KiB, by compute capability.
_SHARED_KIB = {75: 64, 80: 163, 86: 99, 89: 99, 90: 227, 100: 227, 120: 99}
_MOST_PROCESSES = 16  # each holds an NVRTC of its own

# Only the capability and the shared memory decide what is compiled.
TARGETS = {
    target.architecture: target
    for target in (
        replace(H200, name=f"sm_{capability}", capability=capability, shared_bytes=size * 1024)
        for capability, size in _SHARED_KIB.items()
    )
}


class Description(NamedTuple):
    entry: Entry
    registers: int
    shared_bytes: int  # static and dynamic


def every_kernel(target: Target) -> list[Kernel]:
    """All that a run on such a GPU can need, but for the user's own kernels."""
    from gemm_cli.kernels import catalogue
    from gemm_cli.measure import timing, verification
    from gemm_cli.providers import cublas_epilogue

    kernels = (
        *catalogue.kernels_for(target),
        *timing.support_kernels(),
        *verification.support_kernels(),
        *cublas_epilogue.support_kernels(),
    )
    return list(dict.fromkeys(kernels))


def build(target: Target, progress: Progress) -> int:
    """Fills the cache, and says with how many kernels."""
    cache.require_writable()
    return len(compile_all(every_kernel(target), target.architecture, progress))


def export(folder: Path) -> None:
    """Writes Hopper's kernels as the wheel holds them."""
    architecture = H200.architecture
    for kernel, binary in compile_all(every_kernel(H200), architecture).items():
        (folder / cache_name(kernel, architecture)).write_bytes(pack(binary))


def describe_catalogue(target: Target, kind: str | None, progress: Progress) -> list[Description]:
    """The entries that the target can run, each by its instance for packed operands."""
    from gemm_cli.kernels import catalogue

    kernels = {
        entry: kernel
        for entry in sorted(catalogue.ENTRIES, key=lambda entry: list(KINDS).index(entry.kind.name))
        if kind in (None, entry.kind.name)
        and not catalogue.obstacle(entry, target)
        and (kernel := entry.kernel(PACKED, PACKED))
    }
    binaries = compile_all(kernels.values(), target.architecture, progress)
    return [
        Description(entry, binary.registers, entry.shared_bytes + binary.shared_bytes)
        for entry, binary in zip(kernels, map(binaries.__getitem__, kernels.values()), strict=True)
    ]


def compile_all(
    kernels: Iterable[Kernel], architecture: str, progress: Progress = lambda done, total: None
) -> dict[Kernel, Binary]:
    """Compiles what the cache lacks. In processes, since NVRTC's front end holds a lock."""
    found = {kernel: cached_kernel(kernel, architecture) for kernel in kernels}
    binaries = {kernel: binary for kernel, binary in found.items() if binary}
    missing = [kernel for kernel in found if kernel not in binaries]
    if not missing:
        return binaries
    progress(len(binaries), len(found))
    pool = ProcessPoolExecutor(
        min(len(missing), len(os.sched_getaffinity(0)), _MOST_PROCESSES),
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is the parent's to report
    )
    try:
        futures = {pool.submit(compile_kernel, kernel, architecture): kernel for kernel in missing}
        for future in as_completed(futures):
            binaries[futures[future]] = future.result()
            progress(len(binaries), len(found))
    finally:
        pool.shutdown(cancel_futures=True)
    return binaries
