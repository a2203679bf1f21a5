"""The kernels that run before and after a main loop: kernels_cu/support."""

from gemm_cli.device.interface import Kernel
from gemm_cli.problem import Element
from gemm_cli.resources import KERNEL_SOURCES

THREADS = 256
PACK_DEPTH = 128
PACK_ROW_BYTES = 128
SPLIT_TILE = 64
SPLIT_MOST_BLOCKS = 512

_FOLDER = KERNEL_SOURCES / "support"

SPLIT = Kernel(_FOLDER / "split.cu", "gemm::split", streams=True)


def pack(element: Element) -> Kernel:
    return Kernel(_FOLDER / "pack.cu", f"gemm::pack<gemm::uint{8 * element.size}>", streams=True)


def reduce(output: Element) -> Kernel:
    return Kernel(_FOLDER / "reduce.cu", f"gemm::reduce<{output.cuda}>")
