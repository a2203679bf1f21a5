"""NVRTC, from NVIDIA's wheel: it needs no toolkit, host compiler or GPU."""

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from gemm_cli.errors import InputError, MachineError


class CompileError(InputError):
    """The message is the compiler's, at the file and line."""


class Output(NamedTuple):
    cubin: bytes
    symbol: str
    log: str


@cache
def _wheel() -> metadata.Distribution:
    try:
        return metadata.distribution("nvidia-cuda-nvrtc")
    except metadata.PackageNotFoundError:
        raise MachineError("NVRTC is missing: pip install 'nvidia-cuda-nvrtc==13.0.*'") from None


def _folder(name: str) -> Path:
    """NVIDIA's wheels all install into one tree."""
    return Path(str(_wheel().locate_file(f"nvidia/cu13/{name}")))


@cache
def version() -> str:
    """Such as 13.0. Does not load the library."""
    return ".".join(_wheel().version.split(".")[:2])


def header_folders() -> list[Path]:
    """Where cuda_fp16.h, mma.h and cuda/std are: the wheels', then a toolkit's if there is one."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
    return [_folder("include"), _folder("include/cccl"), toolkit, toolkit / "cccl"]


@cache
def _bindings() -> Any:
    # By path: in pip's isolated build the bindings do not find it, and elsewhere they might find
    # a toolkit's, whose version is not the one in the cache's keys.
    folder = _folder("lib")
    try:
        ctypes.CDLL(str(folder / f"libnvrtc-builtins.so.{version()}"))
        ctypes.CDLL(str(folder / "libnvrtc.so.13"))
    except OSError as error:
        raise MachineError(f"cannot load NVRTC ({error}): reinstall nvidia-cuda-nvrtc") from None
    from cuda.bindings import nvrtc

    return nvrtc


def _call(function: str, *arguments: object) -> Any:
    status, *values = getattr(_bindings(), f"nvrtc{function}")(*arguments)
    if status:
        raise MachineError(f"nvrtc{function} failed: {status.name}")
    return values[0] if values else None


def _fetch(program: object, what: str) -> bytes:
    buffer = bytearray(_call(f"Get{what}Size", program))
    _call(f"Get{what}", program, buffer)
    return bytes(buffer)


def compile_source(source: bytes, file: Path, entry: str, options: Sequence[str]) -> Output:
    """`file` names the source in messages, and its folder is searched for headers."""
    program = _call("CreateProgram", source, os.fsencode(file), 0, [], [])
    try:
        expression = entry.encode()
        _call("AddNameExpression", program, expression)
        encoded = [os.fsencode(option) for option in options]
        (status,) = _bindings().nvrtcCompileProgram(program, len(encoded), encoded)
        log = _fetch(program, "ProgramLog").decode(errors="replace").strip("\0\n")
        if status:
            raise CompileError(f"{file.name} does not compile:\n{log or status.name}")
        symbol = _call("GetLoweredName", program, expression).decode()
        return Output(_fetch(program, "CUBIN"), symbol, log)
    finally:
        _call("DestroyProgram", program)
