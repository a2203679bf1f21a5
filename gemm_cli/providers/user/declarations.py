"""Just enough reading of C++ to tell a file's top-level declarations apart."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<comment> //(?:\\\n|[^\n])* | /\*.*?\*/ )
  | (?P<directive> \#(?: \\\n | //[^\n]* | /\*.*?\*/ | "(?:\\.|[^"\\\n])*" | [^\n] )* )
  | R"(?P<fence>\w*)\(.*?\)(?P=fence)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
  | \d[\w.']* | \w+ | :: | -> | [=!]= | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_ATTRIBUTE = re.compile(r"__\w+__|__declspec|alignas|decltype|noexcept|requires")
TYPE_KEYWORDS = frozenset({"struct", "class", "union", "enum"})


class Token(NamedTuple):
    text: str
    start: int
    end: int


@dataclass
class Declaration:
    scope: tuple[str, ...]  # the namespaces around it
    tokens: list[Token] = field(default_factory=list)
    outer: list[str] = field(default_factory=list)  # what no brackets enclose, and the brackets
    is_function: bool = False  # with a body
    is_closed: bool = True

    @cached_property
    def words(self) -> set[str]:
        return {token.text for token in self.tokens}

    @property
    def template_parameters(self) -> list[list[str]]:
        return self._split_template()[0]

    @property
    def head(self) -> list[str]:
        """`outer` without the template's parameters and the initialiser."""
        head = self._split_template()[1]
        return head[: head.index("=") + 1] if "=" in head and "operator" not in head else head

    @property
    def function_name(self) -> str | None:
        """The last name before parentheses: macros that take arguments come earlier."""
        called = [word for word, after in pairwise(self.head) if after == "("]
        return next((word for word in reversed(called) if not _ATTRIBUTE.fullmatch(word)), None)

    @property
    def qualified_name(self) -> str:
        return "::".join((*self.scope, self.function_name or ""))

    @property
    def parameter_count(self) -> int:
        texts = [token.text for token in self.tokens]
        start = next(
            i for i, pair in enumerate(pairwise(texts)) if pair == (self.function_name, "(")
        )
        return texts[start : texts.index("{", start)].count(",") + 1

    @property
    def names(self) -> set[str]:
        """Every name that it declares, and perhaps a few that it only uses."""
        return {
            word
            for word, after in pairwise(self._split_template()[1])
            if word.isidentifier() and after in "(=;,[{:<" and not _ATTRIBUTE.fullmatch(word)
        }

    def _split_template(self) -> tuple[list[list[str]], list[str]]:
        if self.outer[:2] != ["template", "<"]:
            return [], self.outer
        parameters: list[list[str]] = [[]]
        depth = 1
        for index, word in enumerate(self.outer[2:], 3):
            depth += (word == "<") - (word == ">")
            if not depth:
                return [words for words in parameters if words], self.outer[index:]
            if word == "," and depth == 1:
                parameters.append([])
            else:
                parameters[-1].append(word)
        return [], self.outer

    def opens_scope(self) -> bool:
        return "namespace" in self.outer or self.outer == ["extern", '"C"']

    def opens_body(self) -> bool:
        """Whether a brace here starts a function's body, which no semicolon follows."""
        head = self.head
        if not self.function_name or head[-1] == "=":
            return False
        return head[-1] == ")" or TYPE_KEYWORDS.isdisjoint(head)


def split(text: str) -> tuple[list[Declaration], list[Token]]:
    """The declarations, looking into namespaces, and the preprocessor's lines."""
    declarations: list[Declaration] = []
    directives: list[Token] = []
    scopes: list[tuple[str, ...]] = [()]
    conditionals: list[int] = []
    current, depth = Declaration(()), 0
    for match in _TOKEN.finditer(text):
        token = Token(word := match[0], *match.span())
        if match["comment"]:
            continue
        if match["directive"]:
            directives.append(token)
            depth = _depth_after(word, depth, conditionals)
            continue
        if not depth and word == "{" and current.opens_scope():
            names = set(current.outer) - {"inline", "namespace", "extern", '"C"', "::"}
            scopes.append((*scopes[-1], *(name for name in current.outer if name in names)))
        elif not depth and word == "}":
            scopes = scopes[:-1] or scopes
        else:
            if not depth and word == "{":
                current.is_function = current.opens_body()
            depth = max(depth - (word in _CLOSERS), 0)
            current.tokens.append(token)
            if not depth:
                current.outer.append(word)
            depth += word in _OPENERS
            if depth or not (word == ";" or (word == "}" and current.is_function)):
                continue
            declarations.append(current)
        current = Declaration(scopes[-1])
    if depth:
        current.is_closed = False
        declarations.append(current)
    return declarations, directives


def _depth_after(directive: str, depth: int, conditionals: list[int]) -> int:
    """Each branch of an #if may open the same bracket, so each starts from the same depth."""
    keyword = directive[1:].lstrip()
    if keyword.startswith("if"):
        conditionals.append(depth)
    elif keyword.startswith("el") and conditionals:
        return conditionals[-1]
    elif keyword.startswith("endif"):
        del conditionals[-1:]
    return depth
