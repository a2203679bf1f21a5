"""Every built-in kernel."""

from itertools import product

from gemm_cli.device.interface import Kernel, Target
from gemm_cli.kernels import mma, simt, support, wgmma
from gemm_cli.kernels.entry import SPLIT, Entry, Form
from gemm_cli.problem import KINDS, Kind

ENTRIES: tuple[Entry, ...] = tuple(
    entry
    for kind in KINDS.values()
    for entry in (*simt.ENTRIES, *mma.ENTRIES, *wgmma.ENTRIES)
    if entry.kind == kind
)


def entries_of(kind: Kind) -> list[Entry]:
    return [entry for entry in ENTRIES if entry.kind.name == kind.name]


def obstacle(entry: Entry, target: Target) -> str | None:
    """Why the GPU cannot run the kernel, if it cannot."""
    if reason := entry.obstacle(target):
        return reason
    if entry.shared_bytes > target.shared_bytes:
        return (
            f"needs {entry.shared_bytes} bytes of shared memory; "
            f"{target.name} gives a block {target.shared_bytes}"
        )
    return None


def instances(entry: Entry) -> list[Kernel]:
    """Its compiled forms."""
    alignments = [size for size in (16, 8, 4, 2, 1) if size >= entry.kind.input.size]
    forms = [Form(k_major, size) for size in alignments for k_major in (True, False)]
    kernels = (entry.kernel(x, y) for x, y in product([*forms, SPLIT], repeat=2))
    return [kernel for kernel in dict.fromkeys(kernels) if kernel]


def kernels_for(target: Target) -> list[Kernel]:
    """All that a plan for this GPU can launch."""
    kernels = []
    for entry in ENTRIES:
        if obstacle(entry, target) is None:
            kernels += instances(entry)
            kernels += [support.pack(entry.kind.input), support.reduce(entry.kind.output)]
            if entry.math == "fp16x3":
                kernels.append(support.SPLIT)
    return list(dict.fromkeys(kernels))
