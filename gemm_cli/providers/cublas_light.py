"""cuBLASLt: the algorithms that its heuristic offers for a problem, and calls to them."""

import ctypes
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nvmath.bindings import cublasLt

from gemm_cli.problem import Element, Layout, Problem
from gemm_cli.providers.cublas_library import (
    DATA_TYPES,
    OPERATIONS,
    WORKSPACE_BYTES,
    Library,
    RefusedError,
    Scalars,
    compute_type,
    scale_element,
)
from gemm_cli.providers.interface import Operands

ALGORITHMS = 8

_Epilogue = cublasLt.Epilogue
_FUSED = {  # by activation and bias
    ("none", True): _Epilogue.BIAS,
    ("relu", False): _Epilogue.RELU,
    ("relu", True): _Epilogue.RELU_BIAS,
    ("gelu", False): _Epilogue.GELU,
    ("gelu", True): _Epilogue.GELU_BIAS,
}
_ANY_ALIGNED_ADDRESS = 256  # the heuristic looks at the bias's alignment only


@dataclass(frozen=True)
class Algorithm:
    handle: Any
    split_k: int | None
    fused: bool  # whether it applies the problem's bias and activation


def _set(setter: Callable[..., None], target: int, attribute: int, value: Any) -> None:
    setter(target, attribute, ctypes.addressof(value), ctypes.sizeof(value))


class _Descriptors:
    """A column-major problem as cuBLASLt wants it told. They are destroyed with this object."""

    def __init__(self, problem: Problem, fused: bool, bias: int) -> None:
        kind = problem.kind
        self.operation = cublasLt.matmul_desc_create(
            compute_type(kind), DATA_TYPES[scale_element(kind)]
        )
        weakref.finalize(self, cublasLt.matmul_desc_destroy, self.operation)
        first, second = problem.transpose[0], problem.transpose[1]
        self._describe("TRANSA", ctypes.c_int32(OPERATIONS[first]))
        self._describe("TRANSB", ctypes.c_int32(OPERATIONS[second]))
        if fused:
            self._describe("EPILOGUE", ctypes.c_uint32(_FUSED[problem.epilogue, problem.bias]))
        if fused and problem.bias:
            self._describe("BIAS_POINTER", ctypes.c_void_p(bias))
        self.a = self._matrix(kind.input, problem.a, first, problem.batch)
        self.b = self._matrix(kind.input, problem.b, second, problem.batch)
        self.c = self._matrix(kind.output, problem.c, "n", problem.batch)

    def _describe(self, name: str, value: Any) -> None:
        attribute = getattr(cublasLt.MatmulDescAttribute, name)
        _set(cublasLt.matmul_desc_set_attribute, self.operation, attribute, value)

    def _matrix(self, element: Element, layout: Layout, letter: str, batch: int) -> int:
        stored = layout if letter == "n" else layout.transposed()
        matrix: int = cublasLt.matrix_layout_create(
            DATA_TYPES[element], stored.rows, stored.columns, stored.column_stride
        )
        weakref.finalize(self, cublasLt.matrix_layout_destroy, matrix)
        if batch > 1:
            setter, names = cublasLt.matrix_layout_set_attribute, cublasLt.MatrixLayoutAttribute
            _set(setter, matrix, names.BATCH_COUNT, ctypes.c_int32(batch))
            _set(setter, matrix, names.STRIDED_BATCH_OFFSET, ctypes.c_int64(stored.batch_stride))
        return matrix


def algorithms(library: Library, problem: Problem) -> list[Algorithm]:
    """Those that fuse the epilogue, if any do, then those that leave it out."""
    fusing = (True, False) if (problem.epilogue, problem.bias) in _FUSED else (False,)
    return [algorithm for fused in fusing for algorithm in _suggestions(library, problem, fused)]


def _suggestions(library: Library, problem: Problem, fused: bool) -> list[Algorithm]:
    described = _Descriptors(problem, fused, _ANY_ALIGNED_ADDRESS)
    results, count = cublasLt.MatmulHeuristicResult(ALGORITHMS), ctypes.c_int()
    preference = cublasLt.matmul_preference_create()
    try:
        limit = cublasLt.MatmulPreferenceAttribute.MAX_WORKSPACE_BYTES
        size = ctypes.c_uint64(WORKSPACE_BYTES)
        _set(cublasLt.matmul_preference_set_attribute, preference, limit, size)
        library.call(
            cublasLt.matmul_algo_get_heuristic,
            *(library.light_handle, described.operation),
            *(described.a, described.b, described.c, described.c),
            *(preference, ALGORITHMS, results.ptr, ctypes.addressof(count)),
        )
    except RefusedError:
        return []
    finally:
        cublasLt.matmul_preference_destroy(preference)
    handles = [
        cublasLt.MatmulAlgo.from_buffer(bytearray(results.algo[index].tobytes()))
        for index in range(count.value)
        if not results.state[index]
    ]
    return [Algorithm(handle, _slices(handle), fused) for handle in handles]


def _slices(handle: Any) -> int | None:
    slices, written = ctypes.c_int32(), ctypes.c_size_t()
    cublasLt.matmul_algo_config_get_attribute(
        handle,
        cublasLt.MatmulAlgoConfigAttribute.SPLITK_NUM,
        *(ctypes.addressof(slices), ctypes.sizeof(slices), ctypes.addressof(written)),
    )
    return slices.value if slices.value > 0 else None


def bind_matmul(library: Library, algorithm: Algorithm, operands: Operands) -> Callable[[], None]:
    problem = operands.problem
    described = _Descriptors(problem, algorithm.fused, operands.bias)
    scalars = Scalars(scale_element(problem.kind), problem.alpha, problem.beta)

    def launch() -> None:
        library.call(
            cublasLt.matmul,
            *(library.light_handle, described.operation),
            *(scalars.alpha, operands.a, described.a, operands.b, described.b),
            *(scalars.beta, operands.c, described.c, operands.c, described.c),
            *(algorithm.handle, library.workspace, WORKSPACE_BYTES, library.gpu.stream),
        )

    return launch
