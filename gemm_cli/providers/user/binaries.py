"""The kernels in a .cubin or .ptx file, and the sizes of their parameters."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from gemm_cli.errors import InputError
from gemm_cli.providers.user.signature import Parameter, Signature

_PTX_ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*\(([^)]*)\)")
_PTX_PARAMETER = re.compile(r"\.param[^,]*?\.([busf])(\d+)[^,\[]*(?:\[(\d+)\])?")
_PTX_FLOATS = {("f", "32"): "float", ("f", "64"): "double"}

_CUDA_MACHINE = 190  # EM_CUDA
_SIZED_RECORD = 4  # EIFMT_SVAL
_PARAMETER_RECORD = 0x17  # EIATTR_KPARAM_INFO
_KERNEL_SYMBOL = 0x10  # STO_CUDA_ENTRY


def ptx_kernels(text: str) -> dict[str, Signature]:
    return {
        name: tuple(
            Parameter(int(bits) // 8 * int(count or 1), _PTX_FLOATS.get((letter, bits)))
            for letter, bits, count in _PTX_PARAMETER.findall(parameters)
        )
        for name, parameters in _PTX_ENTRY.findall(re.sub(r"//.*", "", text))
    }


def cubin_kernels(path: Path) -> dict[str, Signature]:
    try:
        sections = _sections(path.read_bytes())
        return {
            name: tuple(Parameter(size) for _, size in sorted(_sizes(sections[f".nv.info.{name}"])))
            for offset, flags in struct.iter_unpack("<IxB18x", sections[".symtab"])
            if flags & _KERNEL_SYMBOL and (name := _string(sections[".strtab"], offset))
        }
    except ValueError, LookupError, struct.error:
        raise InputError(f"{path} is not a whole cubin: make one with nvcc -cubin") from None


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode()


def _sections(image: bytes) -> dict[str, bytes]:
    """Of a 64-bit ELF file. The driver is not told an image's length, so it is checked here."""
    magic, machine, segments, table, segment_count, count, names = struct.unpack_from(
        "<4s14xH12xQQ8xH2xHH", image
    )
    if (magic, machine) != (b"\x7fELF", _CUDA_MACHINE) or segments + 56 * segment_count > len(
        image
    ):
        raise ValueError
    headers = [struct.unpack_from("<I20xQQ24x", image, table + 64 * i) for i in range(count)]
    strings = image[headers[names][1] :]
    return {_string(strings, name): image[start : start + size] for name, start, size in headers}


def _sizes(info: bytes) -> Iterator[tuple[int, int]]:
    """The place and size of each parameter, from a kernel's .nv.info section."""
    offset = 0
    while offset < len(info):
        form, attribute, length = struct.unpack_from("<BBH", info, offset)
        if attribute == _PARAMETER_RECORD:
            place, packed = struct.unpack_from("<4xH2xI", info, offset + 4)
            yield place, packed >> 18
        offset += 4 + (length if form == _SIZED_RECORD else 0)
