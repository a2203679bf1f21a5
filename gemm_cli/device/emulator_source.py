"""Rewrites the little of preprocessed CUDA C++ that no macro can turn into plain C++."""

import itertools
import re

_TOKEN = re.compile(
    r"""
      (?P<unroll>^\#pragma[ \t]+(?:no)?unroll\b.*$)
    | ^\#.*$ | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'
    | (?P<launch>(?<!operator)<<<[^;]*?>>>)
    | (?P<assembly>\b(?:asm|__asm__|__asm)\s*(?:volatile|__volatile__)?\s*\()
    | (?P<shared>\b__shared__\b)
    | (?P<boundary>[;{}])
    """,
    re.MULTILINE | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^#.*$", re.MULTILINE)
_LINE_MARKER = re.compile(r'^(# \d+ ".*"[ \d]*)$', re.MULTILINE)
_BRACKET = re.compile(r'"(?:\\.|[^"\\\n])*"|[(){};]')
_NESTED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_ATTRIBUTES = {"__attribute__", "alignas"}


def translate(preprocessed: str) -> str:
    """Plain C++, with every line where it was."""
    edits: list[tuple[int, int, str]] = []
    numbers = itertools.count()
    statement = position = 0
    while token := _TOKEN.search(preprocessed, position):
        start, position = token.span()
        if token["boundary"]:
            statement = position
        elif token["unroll"] or token["launch"]:
            # Unrolling only costs compile time, and host code need only compile.
            edits.append((start, position, ""))
        elif token["assembly"] and not _in_system_header(preprocessed, start):
            end = _statement_end(preprocessed, start)
            if not re.match(r'\s*""\s*[:)]', preprocessed[position:end]):
                edits.append((start, end, "emulator_has_no_inline_ptx()"))
            position = end
        elif token["shared"]:
            for directive in _DIRECTIVE.finditer(preprocessed, statement, start):
                if not preprocessed[statement : directive.start()].strip():
                    statement = directive.end() + 1
            position = _statement_end(preprocessed, start)
            declaration = preprocessed[statement:position]
            edits.append((statement, position, _shared(declaration, next(numbers))))

    pieces, position = [], 0
    for start, end, text in edits:
        lost_lines = preprocessed.count("\n", start, end) - text.count("\n")
        pieces += [preprocessed[position:start], text, "\n" * lost_lines]
        position = end
    return "".join(pieces) + preprocessed[position:]


def _in_system_header(text: str, position: int) -> bool:
    marker = _LINE_MARKER.match(text, text.rfind("\n# ", 0, position) + 1)
    return bool(marker and "3" in marker[1].rpartition('"')[2].split())


def _statement_end(text: str, start: int) -> int:
    """The place of the first semicolon outside brackets."""
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += (token[0] in "({") - (token[0] in ")}")
        if token[0] == ";" and depth <= 0:
            return token.start()
    return len(text)


def _shared(declaration: str, number: int) -> str:
    """Each block of a cluster has its own shared variables, so they cannot be plain statics."""
    holder = f"emulator_shared_{number}"
    members = re.sub(r"\b(?:__shared__|static|extern)\b", "", declaration)
    if re.search(r"\bextern\b", declaration):
        members = re.sub(r"\[\s*\]", "[1]", members)
        binding = "auto* const {name} = +static_cast<{holder}*>(emulator::dynamic_shared())->{name}"
    else:
        binding = "auto& {name} = emulator::shared_variables<{holder}>().{name}"
    bindings = (binding.format(name=name, holder=holder) for name in _declared_names(members))
    return f"struct {holder} {{{members}; }}; " + "; ".join(bindings)


def _declared_names(declaration: str) -> list[str]:
    text = _DIRECTIVE.sub("", declaration)
    for pattern in (_NESTED, _TEMPLATE_ARGUMENTS):
        while pattern.search(text):
            text = pattern.sub(" ", text)
    names = []
    for declarator in text.split(","):
        names += [word for word in re.findall(r"\w+", declarator) if word not in _ATTRIBUTES][-1:]
    return names
