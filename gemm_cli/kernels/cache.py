"""Where compiled kernels are kept, and the keys they are kept under."""

import contextlib
import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from gemm_cli.device.interface import Kernel
from gemm_cli.errors import MachineError
from gemm_cli.resources import KERNEL_SOURCES

PRECOMPILED = Path(__file__).resolve().parent / "cubins"  # only a wheel has it

# An include whose name comes from a macro matches with no name.
_INCLUDE = re.compile(rb'#[ \t]*include\b[ \t]*(?:["<]([^">\r\n]+)[">])?')
_HEADER_NAME = re.compile(rb'["<]([\w./+-]+)[">]')


def cache_folder() -> Path:
    """The user's cache, which may not exist yet."""
    if chosen := os.environ.get("GEMM_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gemm"


def digest(parts: Iterable[str | bytes]) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        content = os.fsencode(part)
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()[:32]


def source_digest(kernel: Kernel, extra_include_folders: Sequence[Path] = ()) -> str:
    """A key for the entry, the defines and the content of every file that the source includes.

    It holds no path or time, so a cache can move between machines. The extra folders are
    searched first.
    """
    files = included_files(kernel, extra_include_folders)
    return digest([kernel.entry, *kernel.defines, *(_scan(file)[0] for file in files)])


def included_files(kernel: Kernel, extra_include_folders: Sequence[Path] = ()) -> list[Path]:
    """The source and all that it may include, whichever way its conditionals go."""
    folders = [*map(str, (*extra_include_folders, *kernel.include_folders, KERNEL_SOURCES))]
    defined = _names(_HEADER_NAME.findall(os.fsencode(" ".join(kernel.defines))))
    files = [str(kernel.source)]
    tried = set(files)
    for file in files:  # grows as it goes; strings, because pathlib would take most of the time
        for name in (*_scan(file)[1], *defined):
            for folder in (file.rpartition(os.sep)[0] or ".", *folders):
                path = os.path.normpath(os.path.join(folder, name))  # noqa: PTH118
                if path not in tried and os.path.isfile(path):  # noqa: PTH113
                    files.append(path)
                tried.add(path)
    return [Path(file) for file in files]


def _scan(file: str | Path) -> tuple[str, tuple[str, ...]]:
    """The digest of a file and the names that it includes."""
    with open(file, "rb") as stream:  # noqa: PTH123
        return _scan_content(stream.read())


@lru_cache(maxsize=256)
def _scan_content(content: bytes) -> tuple[str, tuple[str, ...]]:
    names = _INCLUDE.findall(content)
    if not all(names):
        names += _HEADER_NAME.findall(content)
    return digest([content]), _names(names)


def _names(matches: list[bytes]) -> tuple[str, ...]:
    return tuple(os.fsdecode(name) for name in matches if name)


def load(name: str) -> bytes | None:
    for folder in (PRECOMPILED, cache_folder() / "cubins"):
        with contextlib.suppress(OSError):
            return (folder / name).read_bytes()
    return None


def store(name: str, content: bytes) -> None:
    with contextlib.suppress(MachineError):  # a cache that cannot be written only costs time
        write_atomically(cache_folder() / "cubins" / name, content)


def require_writable() -> None:
    """Marks the folder as one that backups may skip, or raises MachineError."""
    tag = b"Signature: 8a477f597d28d172789f06886806bc55\n"
    write_atomically(cache_folder() / "cubins" / "CACHEDIR.TAG", tag)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see all of the file or none."""
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise MachineError(
            f"cannot write to the cache ({error}): set GEMM_CACHE to a folder that you can write to"
        ) from None
