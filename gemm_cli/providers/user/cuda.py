"""A user's CUDA kernel: found in its file, checked, and launched on a grid of tiles."""

import math
from dataclasses import dataclass, replace
from functools import cache

from gemm_cli.device.interface import Device, Kernel, Launch
from gemm_cli.errors import InputError, UnsupportedError
from gemm_cli.kernels.compiler import Binary, compile_kernel
from gemm_cli.problem import KINDS, Kind, Problem
from gemm_cli.providers.interface import Call, Operands
from gemm_cli.providers.user import binaries, options, selection, signature
from gemm_cli.providers.user.device_code import Program
from gemm_cli.providers.user.options import Options
from gemm_cli.providers.user.signature import Signature
from gemm_cli.settings import KernelFile

_LARGEST_BLOCK = (1024, 1024, 64)
_MOST_THREADS = 1024
_MOST_REGISTERS = 65_536
_LARGEST_GRID_Y = 65_535


@dataclass(frozen=True)
class CudaKernel:
    name: str
    kernel: Kernel
    signature: Signature
    options: Options
    binary: Binary | None = None  # if it was compiled here

    def bind(self, device: Device, operands: Operands) -> Call:
        swapped = self.options.order not in (None, operands.problem.order)
        if swapped:
            operands = _in_other_order(operands)
        try:
            launch = self._launch(device, operands)
        except UnsupportedError as error:
            hint = f" (A and B are swapped without --order {self.options.order})"
            raise UnsupportedError(f"{error}{hint if swapped else ''}") from None
        detail = f"written for --order {self.options.order}: A and B swapped" if swapped else ""
        return Call(device.bind(launch), lambda: operands.problem.kind.math, detail)

    def _launch(self, device: Device, operands: Operands) -> Launch:
        problem = operands.problem
        self.options.check(problem)
        self._check_expressible(problem)
        assert self.options.block and self.options.tile
        tiles = -(-problem.m // self.options.tile[0]), -(-problem.n // self.options.tile[1])
        grid = tiles[::-1] if self.options.swap_grid else tiles
        if grid[1] > _LARGEST_GRID_Y:
            raise UnsupportedError(f"needs {grid[1]} blocks along y, and CUDA allows 65535")
        dynamic = self.options.smem or 0
        shared = dynamic + (self.binary.shared_bytes if self.binary else 0)
        if shared > device.target.shared_bytes:
            raise UnsupportedError(
                f"needs {shared} bytes of shared memory, and a block can have "
                f"{device.target.shared_bytes}"
            )
        arguments = signature.arguments(self.signature, operands)
        return Launch(self.kernel, grid, self.options.block, arguments, dynamic)

    def _check_expressible(self, problem: Problem) -> None:
        if not signature.fits(self.signature, problem.kind):
            raise UnsupportedError(signature.explain(self.signature, problem.kind))
        if problem.batch > 1:
            raise UnsupportedError("its parameters cannot express a batch")
        tight = replace(problem, lda=0, ldb=0, ldc=0)
        if len(self.signature) == len(signature.SHORT) and problem != tight:
            raise UnsupportedError("its parameters cannot express leading dimensions")


def _in_other_order(operands: Operands) -> Operands:
    """Cᵀ = op(B)ᵀ · op(A)ᵀ, which is the same work on the same bytes."""
    old = operands.problem
    new = replace(
        old,
        order="row" if old.order == "col" else "col",
        transpose=old.transpose[::-1],
        m=old.n,
        n=old.m,
        lda=old.ldb,
        ldb=old.lda,
    )
    return replace(operands, problem=new, a=operands.b, b=operands.a)


_program = cache(Program)  # read once, so that a whole sweep sees one version of the file


@cache
def load_source(file: KernelFile, kind: Kind, architecture: str) -> CudaKernel:
    """NVRTC compiles it for the emulator too: what passes there is then known to be CUDA."""
    program = _program(file)
    name, entry, comments, has_dynamic_shared = selection.in_source(file, program, kind)
    chosen = options.parse(comments).overridden_by(file)
    if has_dynamic_shared and chosen.smem is None:
        raise InputError(f"{name} in {file.path} has extern __shared__, so it needs --smem BYTES")
    folders = tuple(folder.absolute() for folder in (file.path.parent, *file.include_folders))
    kernel = Kernel(program.write(entry, signature.probe(entry)), entry, file.defines, folders)
    binary = compile_kernel(kernel, architecture)
    loaded = CudaKernel(name, kernel, signature.read_probe(binary.cubin), chosen, binary)
    return _checked(loaded, file, kind)


@cache
def load_binary(file: KernelFile, kind: Kind) -> CudaKernel:
    text = options.read_source(file.path) if file.path.suffix == ".ptx" else ""
    kernels = binaries.ptx_kernels(text) if text else binaries.cubin_kernels(file.path)
    symbol = selection.in_binary(file, kernels)
    chosen = options.parse(options.find_comments(file.path, text)).overridden_by(file)
    kernel = Kernel(file.path.absolute(), symbol)
    return _checked(CudaKernel(file.name or symbol, kernel, kernels[symbol], chosen), file, kind)


def _checked(loaded: CudaKernel, file: KernelFile, kind: Kind) -> CudaKernel:
    """Refuses a kernel that no problem could launch."""
    label = f"{loaded.name} in {file.path}"
    follows_kind = loaded.kernel.entry.startswith(f"{loaded.name}<")
    if not follows_kind and not any(signature.fits(loaded.signature, k) for k in KINDS.values()):
        raise InputError(f"{label}: {signature.explain(loaded.signature, kind)}")
    block, tile = loaded.options.block, loaded.options.tile
    if not block or not tile:
        raise InputError(
            f"{label} needs --block X[,Y] (the threads of a block) and --tile M,N (the part of C "
            "that a block computes), on the command line or in a comment such as "
            "`// gemm: --block 16,16 --tile 16,16`"
        )
    if min(*block, *tile) < 1 or (loaded.options.smem or 0) < 0:
        raise InputError(f"{label}: --block and --tile must be positive, and --smem not negative")
    threads = math.prod(block)
    if threads > _MOST_THREADS or any(map(int.__gt__, block, _LARGEST_BLOCK, strict=False)):
        raise InputError(f"{label}: --block has {threads} threads; CUDA allows 1024, 64 along z")
    if loaded.binary and loaded.binary.registers * threads > _MOST_REGISTERS:
        raise InputError(
            f"{label}: {threads} threads of {loaded.binary.registers} registers are more than a "
            f"block's {_MOST_REGISTERS}: use a smaller --block, or __launch_bounds__({threads})"
        )
    return loaded
