"""A user's files, cut down to the device code of one kernel.

NVRTC takes no host code and has no standard headers, while kernels are usually written beside a
`main`. So the files are copied with the rest blanked out, each line and column where it was.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gemm_cli.errors import InputError
from gemm_cli.kernels import cache
from gemm_cli.providers.user import declarations
from gemm_cli.providers.user.declarations import TYPE_KEYWORDS, Declaration, Token
from gemm_cli.providers.user.options import read_source
from gemm_cli.settings import KernelFile

_LIBRARY_FILES = 100  # more headers than this under -I are a library, and are left as they are
_INCLUDE = re.compile(r'#\s*include\s*["<]([^">]+)[">]')
_DEFINE = re.compile(r"#\s*define\s+(\w+)(.*)", re.DOTALL)
_WORD = re.compile(r"\w+")
_ON_DEVICE = re.compile(r"__(device|constant|shared|managed)__|[A-Z_]+_DEVICE")
# Besides what is marked for the device, a kernel can use only declarations with one of these.
_USABLE = TYPE_KEYWORDS | {"const", "constexpr", "typedef", "using", "namespace", "concept"}
_HOST_NAMESPACES = {"chrono", "literals", "torch", "at", "thrust", "pybind11"}
_FIXED_WIDTH = re.compile(r"u?int(8|16|32|64|ptr)_t")
# Headers of host code, and those whose device side is in user/prelude.cuh or in the compiler.
_LEFT_OUT = re.compile(
    r"""[a-z_]+ | (sys|bits|torch|ATen|c10|pybind11|thrust|nvtx3)/.* | cu(blas|dnn|sparse)\w*\.h
      | (assert|ctype|errno|float|getopt|inttypes|limits|malloc|math|memory|omp|pthread|std\w+
         |string|time|unistd|windows|curand|nvToolsExt|cuda|cuda_runtime\w*|cuda_profiler_api
         |device_launch_parameters|device_functions|vector_types|driver_types)\.h""",
    re.VERBOSE,
)
_TYPE_HEADERS = {
    "half": "cuda_fp16.h",
    "__nv_bfloat16": "cuda_bf16.h",
    "__nv_fp8_e4m3": "cuda_fp8.h",
}
_ON_BOTH_SIDES = {"array", "bit", "concepts", "limits", "tuple", "type_traits", "utility"}


@dataclass
class SourceFile:
    path: Path
    text: str
    declarations: list[Declaration]
    directives: list[Token]
    headers: dict[str, int]  # the user's own that it includes, as places in Program.files


class Program:
    """A source file and the user's own headers."""

    def __init__(self, file: KernelFile) -> None:
        self.files = _read(file.path, file.include_folders) or _read(file.path, ())
        if not self.files:
            raise InputError(f"{file.path} includes over {_LIBRARY_FILES} files: name them by -I")
        self._macros: dict[str, set[str]] = defaultdict(set)
        lines = [token.text for source in self.files for token in source.directives]
        for line in (*lines, *(f"#define {define}" for define in file.defines)):
            if match := _DEFINE.match(line):
                self._macros[match[1]].update(_WORD.findall(match[2]))

    def kernels(self) -> Iterator[tuple[SourceFile, Declaration]]:
        for source in self.files:
            for declaration in source.declarations:
                name = declaration.function_name or ""
                is_named = name.isidentifier() and name not in self._macros
                if declaration.is_function and is_named and self._is_kernel(declaration):
                    yield source, declaration

    def may_generate(self, name: str) -> bool:
        """Whether a macro could be writing a kernel of this name."""
        return any(
            self._is_kernel(declaration) and declaration.function_name in self._macros
            for source in self.files
            for declaration in source.declarations
            if any(word in name for word in declaration.words if word.isidentifier())
        )

    def write(self, entry: str, ending: str) -> Path:
        """Saves what the kernel needs, with `ending` added, and returns the main file."""
        needed = self._needed(entry)
        texts = [self._text(source, needed) for source in self.files]
        headers = [_TYPE_HEADERS[word] for word in _WORD.findall(entry) if word in _TYPE_HEADERS]
        includes = "".join(f'#include "{name}"\n' for name in ("user/prelude.cuh", *headers))
        texts[0] = f"{includes}{texts[0]}\n\n{ending}\n"
        folder = cache.cache_folder() / "sources" / cache.digest(texts)
        paths = [folder / _header_name(index) for index in range(len(texts))]
        paths[0] = folder / f"{self.files[0].path.stem}.cu"
        for path, text in zip(paths, texts, strict=True):
            cache.write_atomically(path, text.encode(errors="replace"))
        return paths[0]

    def _expanded(self, words: Iterable[str]) -> set[str]:
        found = set(pending := list(words))
        for word in pending:
            pending += self._macros.get(word, set()) - found
            found |= self._macros.get(word, set())
        return found

    def _is_kernel(self, declaration: Declaration) -> bool:
        return "__global__" in self._expanded(declaration.head)

    def _is_always_needed(self, declaration: Declaration) -> bool:
        head = declaration.head
        if head[:2] == ["using", "namespace"]:
            return _HOST_NAMESPACES.isdisjoint(head)
        if self._is_kernel(declaration):  # one that a macro writes has no name to find it by
            return declaration.function_name in self._macros or not declaration.names
        words = self._expanded(head if declaration.is_function else declaration.words)
        return any(map(_ON_DEVICE.fullmatch, words)) or (
            not declaration.is_function
            and (head[0] in self._macros or "enum" in head or head[0] in ("static_assert", ";"))
        )

    def _is_usable(self, declaration: Declaration) -> bool:
        head = self._expanded(declaration.head)
        if declaration.is_function or "__global__" in head:
            return not head.isdisjoint({"constexpr", "consteval", "__global__"})
        last_word = [word for word in declaration.head if word.isidentifier()][-1:]
        repeats_prelude = any(map(_FIXED_WIDTH.fullmatch, last_word))
        return not (_USABLE.isdisjoint(head) or repeats_prelude)

    def _needed(self, entry: str) -> set[int]:
        """The ids of the declarations that are for the device, or that those name."""
        needed = []
        by_name = defaultdict(list)
        for source in self.files:
            for declaration in source.declarations:
                if self._is_always_needed(declaration):
                    needed.append(declaration)
                elif self._is_usable(declaration):
                    for name in declaration.names:
                        by_name[name].append(declaration)
        needed += [
            found
            for word in self._expanded(_WORD.findall(entry))
            for found in by_name.pop(word, ())
        ]
        for declaration in needed:  # grows as it goes
            for word in self._expanded(declaration.words):
                needed += by_name.pop(word, ())
        return set(map(id, needed))

    def _text(self, source: SourceFile, needed: set[int]) -> str:
        dropped = [found for found in source.declarations if id(found) not in needed]
        edits = [(token, "") for declaration in dropped for token in declaration.tokens]
        for token in source.directives:
            if match := _INCLUDE.match(token.text):
                edits.append((token, _redirect(match, source.headers)))
            elif "pragma" in token.text and any(_encloses(found, token) for found in dropped):
                edits.append((token, ""))
        pieces, done = [f"#line 1 {json.dumps(str(source.path), ensure_ascii=False)}\n"], 0
        for token, new in sorted(edits, key=lambda edit: edit[0].start):
            pieces += source.text[done : token.start], new, re.sub(r"[^\n]", " ", token.text)
            done = token.end
        return "".join(pieces) + source.text[done:]


def _encloses(declaration: Declaration, token: Token) -> bool:
    return declaration.tokens[0].start < token.start < declaration.tokens[-1].start


def _header_name(index: int) -> str:
    return f"header{index}.cuh"


def _redirect(include: re.Match[str], own_headers: dict[str, int]) -> str:
    name = include[1]
    if name in own_headers:
        return f'#include "{_header_name(own_headers[name])}"' if own_headers[name] else ""
    if name in _ON_BOTH_SIDES:
        return f"#include GEMM_STANDARD_HEADER({name})"
    return "" if _LEFT_OUT.fullmatch(name) else include[0]


def _read(main: Path, folders: tuple[Path, ...]) -> list[SourceFile]:
    """Nothing if there are too many."""
    paths, places = [main], {main.resolve(): 0}
    files = []
    for path in paths:  # grows as it goes
        if len(paths) > _LIBRARY_FILES:
            return []
        text = read_source(path)
        files.append(source := SourceFile(path, text, *declarations.split(text), {}))
        for match in filter(None, (_INCLUDE.match(token.text) for token in source.directives)):
            beside = [path.parent] if match[0].endswith('"') else []
            choices = (folder / match[1] for folder in (*beside, *folders))
            if header := next(filter(Path.is_file, choices), None):
                source.headers[match[1]] = places.setdefault(header.resolve(), len(paths))
                paths += [header] if len(places) > len(paths) else []
    return files
