"""The baseline: cuBLAS as users call it, and cuBLASLt at its best. Also the FP64 reference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from nvmath.bindings import cublas

from gemm_cli.device.gpu import Gpu
from gemm_cli.problem import BF16, FP64, Problem
from gemm_cli.providers import cublas_light
from gemm_cli.providers.cublas_epilogue import bind_epilogue, has_epilogue
from gemm_cli.providers.cublas_library import (
    DATA_TYPES,
    OPERATIONS,
    Library,
    RefusedError,
    Scalars,
    compute_type,
    refusal,
    scale_element,
)
from gemm_cli.providers.interface import Call, Candidate, Operands

type Action = Callable[[], None]

_library = cache(Library)


class Cublas:
    def __init__(self, gpu: Gpu) -> None:
        self._library = _library(gpu)
        self.version = self._library.version

    def candidates(self, problem: Problem) -> list[Candidate]:
        """The alternatives for two rows, `cublas` and `cublaslt`: at least one for each.

        A row goes to the first of its alternatives that passes verification: for cuBLASLt, the
        fastest first.
        """
        library, problem = self._library, problem.column_major()
        plain: list[Candidate] = [_GemmEx(library, wide_reduction=False)]
        if problem.kind.output == BF16:  # the one output type that is narrower than its sums
            plain.append(_GemmEx(library, wide_reduction=True))
        algorithms = cublas_light.algorithms(library, problem)
        light: list[Candidate] = [_Matmul(library, algorithm) for algorithm in algorithms]
        return plain + (light or [_Matmul(library, None)])

    def dgemm(
        self,
        transpose: str,
        m: int,
        n: int,
        k: int,
        alpha: float,
        a: int,
        lda: int,
        b: int,
        ldb: int,
        beta: float,
        c: int,
        ldc: int,
        batch: int = 1,
        strides: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        """Queues a column-major FP64 product. `strides` are A's, B's and C's, in elements."""
        scalars = Scalars(FP64, alpha, beta)
        self._library.call(
            cublas.dgemm_strided_batched,
            *(self._library.handle, OPERATIONS[transpose[0]], OPERATIONS[transpose[1]], m, n, k),
            *(scalars.alpha, a, lda, strides[0], b, ldb, strides[1]),
            *(scalars.beta, c, ldc, strides[2], batch),
        )


class _Baseline:
    auto = False
    workspace_bytes = 0  # the library has one of its own


@dataclass
class _GemmEx(_Baseline):
    """By default cuBLAS may add up slices of k in C's type; `wide_reduction` forbids that."""

    provider: ClassVar[str] = "cublas"
    name: ClassVar[str] = "cublas"
    split_k: ClassVar[None] = None

    library: Library
    wide_reduction: bool
    accepted: bool = False

    def bind(self, operands: Operands) -> Call:
        """The first time, it launches and so changes C: cuBLAS tells what it refuses no sooner."""
        operands = operands.column_major()
        multiply = self._bind_gemm(operands)
        if not self.accepted:
            try:
                multiply()
            except RefusedError:
                raise refusal(operands.problem, "cublasGemmEx") from None
            self.accepted = True
        note = "with reduced-precision reduction disallowed" if self.wide_reduction else ""
        return _with_epilogue(self.library.gpu, operands, multiply, fused=False, note=note)

    def _bind_gemm(self, operands: Operands) -> Action:
        library, problem = self.library, operands.problem
        kind, is_batched = problem.kind, problem.batch > 1
        scalars = Scalars(scale_element(kind), problem.alpha, problem.beta)

        def batched(value: int) -> tuple[int, ...]:
            return (value,) if is_batched else ()

        function = cublas.gemm_strided_batched_ex if is_batched else cublas.gemm_ex
        shape = (*map(OPERATIONS.get, problem.transpose), problem.m, problem.n, problem.k)
        a = (operands.a, DATA_TYPES[kind.input], problem.lda, *batched(problem.a.batch_stride))
        b = (operands.b, DATA_TYPES[kind.input], problem.ldb, *batched(problem.b.batch_stride))
        c = (operands.c, DATA_TYPES[kind.output], problem.ldc, *batched(problem.c.batch_stride))
        method = (*batched(problem.batch), compute_type(kind), cublas.GemmAlgo.DEFAULT)
        handle = library.wide_handle if self.wide_reduction else library.handle
        return lambda: library.call(
            function, handle, *shape, scalars.alpha, *a, *b, scalars.beta, *c, *method
        )


@dataclass
class _Matmul(_Baseline):
    provider: ClassVar[str] = "cublaslt"
    name: ClassVar[str] = "cublaslt"

    library: Library
    algorithm: cublas_light.Algorithm | None  # None where the heuristic offers none

    @property
    def split_k(self) -> int | None:
        return self.algorithm.split_k if self.algorithm else None

    def bind(self, operands: Operands) -> Call:
        operands = operands.column_major()
        if self.algorithm is None:
            raise refusal(operands.problem, "cuBLASLt")
        multiply = cublas_light.bind_matmul(self.library, self.algorithm, operands)
        return _with_epilogue(self.library.gpu, operands, multiply, self.algorithm.fused)


def _with_epilogue(
    gpu: Gpu, operands: Operands, multiply: Action, fused: bool, note: str = ""
) -> Call:
    def math() -> str:
        return operands.problem.kind.math

    if not has_epilogue(operands.problem):
        return Call(multiply, math, note)
    if fused:
        return Call(multiply, math, "fused epilogue")
    finish = bind_epilogue(gpu, operands)

    def launch() -> None:
        multiply()
        finish()

    return Call(launch, math, "; ".join(filter(None, (note, "epilogue in a separate kernel"))))
