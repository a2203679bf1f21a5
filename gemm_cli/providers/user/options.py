"""The `// gemm:` comment: how a kernel is launched, and which problems it handles."""

import argparse
import re
import shlex
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, NoReturn

from gemm_cli.errors import InputError, UnsupportedError
from gemm_cli.problem import KINDS, ORDERS, TRANSPOSES, Problem
from gemm_cli.settings import KernelFile

_COMMENT = re.compile(r"(?://+|/\*+|#)[ \t]*gemm:[ \t]*(-.*?)[ \t]*(?:\*/.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class Options:
    block: tuple[int, ...] | None = None
    tile: tuple[int, ...] | None = None
    smem: int | None = None
    swap_grid: bool = False
    kind: tuple[str, ...] = tuple(KINDS)
    transpose: tuple[str, ...] = TRANSPOSES
    multiple: tuple[int, ...] = (1, 1, 1)
    order: str | None = None  # None: whichever the problem has
    batched: bool = False

    def overridden_by(self, file: KernelFile) -> Options:
        smem = self.smem if file.shared_bytes is None else file.shared_bytes
        return replace(self, block=file.block or self.block, tile=file.tile or self.tile, smem=smem)

    def check(self, problem: Problem) -> None:
        """Raises UnsupportedError for a problem that the kernel says it does not handle."""
        if problem.kind.name not in self.kind:
            raise UnsupportedError(f"handles only {', '.join(self.kind)}")
        if problem.transpose not in self.transpose:
            raise UnsupportedError(f"handles only --transpose {','.join(self.transpose)}")
        for name, multiple in zip("mnk", self.multiple, strict=True):
            if getattr(problem, name) % multiple:
                raise UnsupportedError(f"needs {name} to be a multiple of {multiple}")
        if problem.bias or problem.epilogue != "none":
            raise UnsupportedError("its parameters cannot express a bias or an epilogue")


class Comment(NamedTuple):
    offset: int
    place: str  # file and line
    text: str


def read_source(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is UTF-16 or binary: save it as UTF-8")
    return text


def find_comments(path: Path, text: str) -> list[Comment]:
    return [
        Comment(match.start(), f"{path}:{text.count(chr(10), 0, match.start()) + 1}", match[1])
        for match in _COMMENT.finditer(text)
    ]


def comments_of_kernel(comments: list[Comment], ends: list[int], index: int) -> list[Comment]:
    """Those since the kernel before, or else the first kernel's. `ends` are the kernels' offsets.

    The only kernel of a file has them all.
    """
    if len(ends) <= 1:
        return comments
    start = ends[index - 1] if index else 0
    own = [comment for comment in comments if start <= comment.offset < ends[index]]
    return own or [comment for comment in comments if comment.offset < ends[0]]


def parse(comments: Iterable[Comment]) -> Options:
    options = Options()
    for comment in comments:
        try:
            words = shlex.split(comment.text)
            options = replace(options, **vars(_parser().parse_args(words)))
        except ValueError as error:
            raise InputError(f"{comment.place}: in the gemm: comment, {error}") from None
    return options


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. It takes {' '.join(self.format_usage().split()[2:])}")


def _parser() -> _Parser:
    parser = _Parser("gemm", add_help=False, argument_default=argparse.SUPPRESS, allow_abbrev=False)
    parser.add_argument("--block", type=_numbers(1, 2, 3), metavar="X[,Y[,Z]]")
    parser.add_argument("--tile", type=_numbers(2), metavar="M,N")
    parser.add_argument("--smem", type=int, metavar="BYTES")
    parser.add_argument("--swap-grid", action="store_true")
    parser.add_argument("--kind", type=_names(KINDS), metavar="LIST")
    parser.add_argument("--transpose", type=_names(TRANSPOSES), metavar="LIST")
    parser.add_argument("--multiple", type=_numbers(3), metavar="M,N,K")
    parser.add_argument("--order", choices=ORDERS)
    parser.add_argument("--batched", action="store_true")
    return parser


def _numbers(*counts: int) -> Callable[[str], tuple[int, ...]]:
    def convert(text: str) -> tuple[int, ...]:
        parts = text.split(",")
        if len(parts) not in counts or not all(part.isdecimal() and int(part) for part in parts):
            wanted = " or ".join(map(str, counts))
            raise argparse.ArgumentTypeError(f"{text!r} is not {wanted} positive whole numbers")
        return tuple(map(int, parts))

    return convert


def _names(choices: Collection[str]) -> Callable[[str], tuple[str, ...]]:
    def convert(text: str) -> tuple[str, ...]:
        names = tuple(choices if text == "all" else text.split(","))
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"{text!r} is not among {', '.join(choices)}")
        return names

    return convert
