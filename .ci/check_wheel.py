"""Run where the wheel is installed: every kernel for Hopper came with it, and compiled cleanly."""

import sys

from gemm_cli.device.interface import H200
from gemm_cli.kernels import cache, compiler, precompile


def fault(kernel):
    if not (cache.PRECOMPILED / compiler.cache_name(kernel, H200.architecture)).is_file():
        return "is not in the wheel"
    binary = compiler.compile_kernel(kernel, H200.architecture)
    if binary.spill_bytes:
        return f"spills {binary.spill_bytes} bytes"
    if "serialized" in binary.log:
        return "has wgmma instructions that ptxas serialized"
    return None


kernels = precompile.every_kernel(H200)
faults = [f"{kernel.entry} {found}" for kernel in kernels if (found := fault(kernel))]
print(*faults, f"{len(kernels)} kernels, {len(faults)} with faults", sep="\n")
sys.exit(bool(faults) or not kernels)
