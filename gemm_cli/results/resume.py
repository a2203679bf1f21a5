"""What an interrupted sweep had finished."""

from collections import defaultdict
from pathlib import Path

from gemm_cli.delimited import read_text
from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.results.formats import CSV, JSON, Format
from gemm_cli.results.output import Output, holds_data, is_stream
from gemm_cli.results.parsing import parse
from gemm_cli.results.reading import records_of
from gemm_cli.results.record import COLUMNS, Record, settings_columns
from gemm_cli.settings import Settings


def find_earlier(outputs: list[Output], settings: Settings) -> tuple[Path, list[list[Record]]]:
    """The file that has come furthest, and its whole problems. The others are written from it."""
    sources = [out for out in outputs if out.format in (CSV, JSON) and not is_stream(out.path)]
    if not sources:
        raise InputError("--resume needs the sweep's file: give --csv FILE or --json FILE")
    found = {
        source.path: _whole_problems(_read(source.path, source.format, settings))
        for source in sources
        if holds_data(source.path)
    }
    if not found:
        for output in outputs:
            if holds_data(output.path):
                raise InputError(
                    f"{output.path} exists, but there is no {sources[0].path} to resume from: "
                    "give --overwrite to start again"
                )
        return sources[0].path, []
    furthest = max(found, key=lambda path: len(found[path]))
    kept = set(map(_identity, found[furthest]))
    for path, problems in found.items():
        if not kept.issuperset(map(_identity, problems)):
            raise InputError(f"cannot resume: {path} and {furthest} are from different runs")
    return furthest, found[furthest]


def _identity(records: list[Record]) -> tuple[Problem, frozenset[float | None]]:
    return records[0].problem, frozenset(record.time_us for record in records)


def _read(path: Path, file_format: Format, settings: Settings) -> list[Record]:
    text = read_text(path)
    if file_format.head.startswith(text):
        return []
    parsed = parse(path, text)
    if strangers := [name for name in parsed.names if name and name not in COLUMNS]:
        raise InputError(
            f"cannot resume {path}: its column {strangers[0]!r} is not one of gemm's and would be "
            "lost. Resume a copy without it"
        )
    if "problem_rows" not in parsed.names:
        raise InputError(f"cannot resume {path}: it lacks the column problem_rows")
    records = records_of(parsed.table)
    if file_format is CSV and not text.endswith("\n") and not parsed.torn:
        records = records[:-1]  # every cell is there, but the last may have lost a digit
    for name, value in settings_columns(settings).items():
        for record in records:
            if getattr(record, name) != value:
                raise InputError(
                    f"cannot resume {path}: it was run with {name} {getattr(record, name)!r}, "
                    f"not {value!r}. Give the same settings, or another file"
                )
    return records


def _whole_problems(records: list[Record]) -> list[list[Record]]:
    whole = []
    open_problems: dict[Problem, list[Record]] = defaultdict(list)
    for record in records:
        problem = record.problem
        open_problems[problem].append(record)
        if len(open_problems[problem]) == record.problem_rows:
            whole.append(open_problems.pop(problem))
    return whole
