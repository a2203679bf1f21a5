"""How many blocks of a kernel run at once."""

from gemm_cli.device.interface import Target
from gemm_cli.kernels.entry import Entry

_RESERVED_BYTES = 1024  # of shared memory, that the system takes for each block


def blocks_per_multiprocessor(entry: Entry, target: Target) -> int:
    fitting = (target.shared_bytes + _RESERVED_BYTES) // (entry.shared_bytes + _RESERVED_BYTES)
    return min(entry.resident_blocks, fitting)


def concurrent_blocks(entry: Entry, target: Target, cluster: int = 1) -> int:
    blocks = blocks_per_multiprocessor(entry, target) * usable_multiprocessors(target, cluster)
    return max(1, blocks // cluster) * cluster


def usable_multiprocessors(target: Target, cluster: int) -> int:
    """A cluster lies within one group of 16 or 18 multiprocessors, so some are left over."""
    if cluster <= 2:
        return target.multiprocessors
    return max(1, target.multiprocessors * 10 // 11 * (16 - 16 % cluster) // 16)
