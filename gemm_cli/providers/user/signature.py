"""A CUDA kernel's parameter list: whether it is a GEMM's, and the arguments that fill it."""

import ctypes
import re
from typing import NamedTuple

from gemm_cli.device.interface import Argument
from gemm_cli.kernels.parameters import SCALAR_TYPES
from gemm_cli.problem import BF16, E4M3, FP16, FP32, FP64, INT8, INT32, Element, Kind
from gemm_cli.providers.interface import Operands

FULL = ("m", "n", "k", "alpha", "a", "lda", "b", "ldb", "beta", "c", "ldc")
SHORT = tuple(name for name in FULL if not name.startswith("ld"))
FORMS = {len(FULL): FULL, len(SHORT): SHORT}

# An element's name in CUDA C++, then the types that people keep its bits in.
TYPE_NAMES = {
    FP64: ("double",),
    FP32: ("float",),
    FP16: ("half", "uint16_t", "int16_t"),
    BF16: ("__nv_bfloat16", "uint16_t", "int16_t"),
    E4M3: ("__nv_fp8_e4m3", "uint8_t", "int8_t"),
    INT8: ("int8_t",),
    INT32: ("int",),
}
_SIZE_TYPES = {"int": 4, "unsigned": 4, "int64_t": 8, "size_t": 8}
_OPAQUE = ("void", "struct")  # pointers to these may point to anything


class Parameter(NamedTuple):
    size: int
    type: str | None = None  # a binary does not say

    def __str__(self) -> str:
        return self.type or f"{self.size} bytes"


type Signature = tuple[Parameter, ...]


def probe(entry: str) -> str:
    """C++ that makes the compiler spell out the kernel's parameters, for `read_probe`."""
    return (
        '#ifdef __CUDACC_RTC__\n#line 1 "the name of the kernel"\n'
        f"__device__ auto gemm_signature = gemm_prelude::spell((decltype(&{entry})) nullptr);"
        "\n#endif"
    )


def read_probe(cubin: bytes) -> Signature:
    spelled = cubin.partition(b"gemm_signature(")[2].partition(b")")[0].decode()
    return tuple(Parameter(int(size), name) for name, size in re.findall(r"(.+?):(\d+),", spelled))


def fits(signature: Signature, kind: Kind) -> bool:
    return len(signature) in FORMS and not _misfits(signature, kind)


def explain(signature: Signature, kind: Kind) -> str:
    """Why a signature does not fit, and the one that would."""
    if len(signature) in FORMS:
        cause = _misfits(signature, kind)[0]
    else:
        cause = f"it has {len(signature)} parameters ({', '.join(map(str, signature))})"
    expected = ", ".join(f"{_expected_type(name, kind)} {name}" for name in FULL)
    return f"{cause}; {kind} needs ({expected}), with or without lda, ldb and ldc"


def arguments(signature: Signature, operands: Operands) -> tuple[Argument, ...]:
    problem = operands.problem

    def argument(name: str, parameter: Parameter) -> Argument:
        if name in ("a", "b", "c"):
            return ctypes.c_uint64(getattr(operands, name))
        value = getattr(problem, name)
        if name in ("alpha", "beta"):
            scalar = problem.kind.scalar
            return SCALAR_TYPES[scalar](int(value) if scalar.is_integer else value)
        return ctypes.c_int32(value) if parameter.size == 4 else ctypes.c_int64(value)

    return tuple(map(argument, FORMS[len(signature)], signature, strict=True))


def _element(name: str, kind: Kind) -> Element | None:
    return {"a": kind.input, "b": kind.input, "c": kind.output}.get(name)


def _expected_type(name: str, kind: Kind) -> str:
    if element := _element(name, kind):
        return f"{'' if name == 'c' else 'const '}{TYPE_NAMES[element][0]}*"
    return TYPE_NAMES[kind.scalar][0] if name in ("alpha", "beta") else "int"


def _misfits(signature: Signature, kind: Kind) -> list[str]:
    return [
        f"parameter {place} ({name}) is {parameter}, not {_expected_type(name, kind)}"
        for place, (name, parameter) in enumerate(
            zip(FORMS[len(signature)], signature, strict=True), 1
        )
        if not _accepts(name, parameter, kind)
    ]


def _accepts(name: str, parameter: Parameter, kind: Kind) -> bool:
    if element := _element(name, kind):
        types = {f"{pointee}*": 8 for pointee in (*TYPE_NAMES[element], *_OPAQUE)}
    elif name in ("alpha", "beta"):
        types = {TYPE_NAMES[kind.scalar][0]: kind.scalar.size}
    else:
        types = _SIZE_TYPES
    return parameter.type in types if parameter.type else parameter.size in types.values()
