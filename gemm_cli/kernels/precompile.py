"""Compiling many kernels at once: for the wheel, for another GPU, and for the catalogue's list."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace

from gemm_cli.device.interface import H200, Kernel, Target
from gemm_cli.kernels.compiler import Binary, cached_kernel, compile_kernel

Progress = Callable[[int, int], None]  # told how many are done, of how many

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


def every_kernel(target: Target) -> list[Kernel]:
    """All that a run on such a GPU can need, but for the user's own kernels."""
    from gemm_cli.kernels import catalogue
    from gemm_cli.measure import timing, verification
    from gemm_cli.providers import cublas

    kernels = (
        *catalogue.kernels_for(target),
        *timing.support_kernels(),
        *verification.support_kernels(),
        *cublas.support_kernels(),
    )
    return list(dict.fromkeys(kernels))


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
