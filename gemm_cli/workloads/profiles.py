"""Profiles: tables of problems, built in or the user's own."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gemm_cli.delimited import Header, Row, find_header, read_rows, read_text
from gemm_cli.errors import InputError
from gemm_cli.resources import PROFILES
from gemm_cli.workloads import cells, tasks
from gemm_cli.workloads.cells import LETTER_COLUMNS
from gemm_cli.workloads.tasks import Task
from gemm_cli.workloads.values import PARSERS, Choices

_COLUMNS = (*PARSERS, *LETTER_COLUMNS, "class")
# In these, a blank may mean "as above", as merged cells do, and not the default.
_NEVER_BLANK = ("kind", "transpose", *LETTER_COLUMNS, "m", "n", "k")


def built_in() -> dict[str, str]:
    """Each built-in profile's description, which is its first line."""
    return {
        path.stem: read_text(path).partition("\n")[0].removeprefix("# ")
        for path in sorted(PROFILES.glob("*.csv"), key=lambda path: path.stat().st_size)
    }


def locate(profile: str | Path) -> Path:
    """A built-in name always means that profile: `./ci` is the way to a file called ci."""
    if isinstance(profile, str) and profile in built_in():
        return PROFILES / f"{profile}.csv"
    if not Path(profile).exists():
        raise InputError(
            f"{profile} is neither a file nor a built-in profile ({', '.join(built_in())})"
        )
    return Path(profile)


def load(
    profile: str | Path, choices: Choices, notify: Callable[[str], None] = lambda _: None
) -> list[Task]:
    """The profile's problems, narrowed or filled in by `choices`."""
    path = locate(profile)
    text = read_text(path)
    header = find_header(path, text, ("m", "n", "k"))
    _check_header(path, header, choices)
    rows = [row for row in read_rows(path, text, header) if not _is_commented_out(row, header)]
    if {"format", "provider", "kernel"} <= set(header.names):
        rows = _one_row_a_problem(rows)
    elif ignored := [name for name in header.names if name and name not in _COLUMNS]:
        notify(f"{path}: ignoring the columns that are no problem options: {', '.join(ignored)}")
    if not rows:
        raise InputError(f"{path} holds no problems: there are no rows under its header")

    values = [_values(path, header, row, choices) for row in rows]
    tasks.check_count(sum(tasks.count(given, choices) for given in values), choices)
    found = []
    for row, given in zip(rows, values, strict=True):
        with _blaming(path, header, row):
            found += [Task(problem, _label(row)) for problem in tasks.expand(given, choices)]
    if not found:
        raise InputError(f"no problem of {profile} is left: {_narrowing(values, choices)}")
    return found


def _check_header(path: Path, header: Header, choices: Choices) -> None:
    place = f"{path}, line {header.line}"
    for name, times in Counter(header.names).items():
        if times > 1 and name in _COLUMNS:
            raise InputError(f"{place}: {times} columns are named {name}: keep one")
    if "kind" not in header.names and "kind" not in choices:
        raise InputError(f"{place}: there is no kind column: add one, or give --kind, as in sgemm")
    if "transpose" in header.names and set(LETTER_COLUMNS) & set(header.names):
        raise InputError(f"{place}: keep either transpose, or transa and transb")


def _is_commented_out(row: Row, header: Header) -> bool:
    """`#` can start a name, or a spreadsheet's error such as #N/A, but not a size or a kind."""
    first = row.cells[header.names[0]]
    return header.names[0] in PARSERS and bool(re.match(r"#(?!N/A|[A-Z/0]+[!?]|#+$)", first))


def _one_row_a_problem(rows: list[Row]) -> list[Row]:
    """Results have a row for each kernel. One with no provider was cut off as it was written."""
    return list(
        {
            tuple(row.cells.get(name) for name in PARSERS): row
            for row in rows
            if row.cells["provider"]
        }.values()
    )


def _values(path: Path, header: Header, row: Row, choices: Choices) -> dict[str, Any]:
    """What the row gives. A blank cell gives nothing."""
    values = {}
    for name in (*PARSERS, *LETTER_COLUMNS):
        try:
            if cell := row.cells.get(name):
                values[name] = cells.parse(name, cell, header.delimiter)
            elif cell == "" and name in _NEVER_BLANK and name not in choices:
                raise ValueError("must not be blank")
        except ValueError as error:
            raise InputError(f"{_place(path, header, row, name)}: {error}") from None
    if any(name in values for name in LETTER_COLUMNS):
        values["transpose"] = "".join(values.pop(name, "n") for name in LETTER_COLUMNS)
    return values


def _label(row: Row) -> str:
    from gemm_cli.results.formats import unguarded  # `--help` imports this module

    return unguarded(row.cells.get("class", ""))


def _place(path: Path, header: Header, row: Row, name: str) -> str:
    return f"{path}, line {row.line}, column {header.names.index(name) + 1} ({name})"


@contextmanager
def _blaming(path: Path, header: Header, row: Row) -> Iterator[None]:
    """A Problem's complaint names an option; here it may be about a cell."""
    try:
        yield
    except InputError as error:
        parts = re.fullmatch(r"--(\w+) (.*)", str(error))
        if parts and row.cells.get(parts[1]):
            raise InputError(f"{_place(path, header, row, parts[1])}: {parts[2]}") from None
        raise InputError(f"{path}, line {row.line}: {error}") from None


def _narrowing(values: list[dict[str, Any]], choices: Choices) -> str:
    """What the rows hold in the columns that options narrow."""
    reports = []
    for name in choices:
        held = list(dict.fromkeys(str(given[name]) for given in values if name in given))
        if held:
            reports.append(f"--{name} picks among its {name} column's {', '.join(held[:8])}")
    return "; ".join(reports)
