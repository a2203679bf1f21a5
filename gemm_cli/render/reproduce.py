"""The command that runs one row again."""

import shlex
from dataclasses import fields, replace
from typing import Any

from gemm_cli.problem import Problem
from gemm_cli.results.record import Record
from gemm_cli.settings import KernelFile, Settings

_SETTINGS = ("device", "math", "split_k", "tuning", "data", "seed", "timing", "timer")


def problem_options(problem: Problem) -> dict[str, Any]:
    """The fields that have a default, where the problem departs from it."""
    tight = replace(problem, lda=0, ldb=0, ldc=0)
    defaults = {field.name: field.default for field in fields(Problem)[5:]}
    defaults |= {"lda": tight.lda, "ldb": tight.ldb, "ldc": tight.ldc}
    return {name: value for name in defaults if (value := getattr(problem, name)) != defaults[name]}


def command(record: Record, settings: Settings) -> str:
    """Quoted for a POSIX shell."""
    problem = record.problem
    options = {name: getattr(problem, name) for name in ("transpose", "m", "n", "k")}
    options |= problem_options(problem)
    for name in (*_SETTINGS, "iterations", "timeout"):
        if getattr(settings, name) != getattr(Settings(), name):
            options[name.replace("_", "-")] = getattr(settings, name)
    if record.provider != "gemm":
        options["kernel"] = "none"
    else:
        options["kernel"] = "auto" if record.auto else record.kernel
    words = ["gemm", record.kind, *_words(options)]
    if record.provider == "user":
        words += _file_words(settings.kernel_files)
    return shlex.join(words)


def _file_words(files: tuple[KernelFile, ...]) -> list[str]:
    words = []
    for file in files:
        source = f"{file.path}:{file.name}" if file.name else file.path
        launch = {"block": file.block, "tile": file.tile, "smem": file.shared_bytes}
        words += _words({"kernel-file": source, **launch})
    for file in files[:1]:  # -D and -I apply to all
        words += [f"-D{define}" for define in file.defines]
        words += [f"-I{folder}" for folder in file.include_folders]
    return words


def _words(options: dict[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        if value is True:
            words.append(f"--{name}")
        elif isinstance(value, tuple):
            words += [f"--{name}", ",".join(map(str, value))]
        elif isinstance(value, float):
            words += [f"--{name}", str(value).removesuffix(".0")]
        elif value is not None:
            words += [f"--{name}", str(value)]
    return words
