"""The real command, in a process of its own."""

import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import gemm_cli

PROGRAM = [sys.executable, "-m", "gemm_cli"]


def environment(**changes):
    folders = [str(Path(gemm_cli.__file__).parent.parent), os.environ.get("PYTHONPATH")]
    inherited = {name: value for name, value in os.environ.items() if name != "FORCE_COLOR"}
    return inherited | {"PYTHONPATH": os.pathsep.join(filter(None, folders))} | changes


def gemm(*arguments, cwd=None, stdout=subprocess.PIPE, **variables):
    """Whatever else happens, there must be no traceback."""
    result = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=environment(**variables),
        timeout=600,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))
