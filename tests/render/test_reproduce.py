import shlex

from gemm_cli.cli.benchmark import kind_command
from gemm_cli.cli.options import choices_from, settings_from
from gemm_cli.problem import KINDS, Problem
from gemm_cli.render.reproduce import command
from gemm_cli.results.record import Record
from gemm_cli.settings import KernelFile, Settings
from gemm_cli.workloads.tasks import Task, from_options


def test_the_command_parses_back_to_the_same_problem_and_settings(tmp_path):
    path = tmp_path / "it's $(mine); a:b.cu"
    path.touch()
    files = tuple(
        KernelFile(path, name, block, (16, 8), 0, ("A=1 + 1",), (tmp_path,))
        for name, block in (("space::one", (16, 16)), (None, (64,)))
    )
    settings = Settings("cpu", ("none",), files, "native", 3, data="wide", seed=9, iterations=5)
    problem = Problem(KINDS["hgemm"], "tn", 5, 6, 7, 2, 1e-3, -2, 0, 11, 0, "row", "gelu", True)
    record = Record.of(problem, settings, provider="user", kernel="one", status="failed")

    program, kind, *arguments = shlex.split(command(record, settings))
    given = kind_command(kind).make_context(program, arguments).params
    assert settings_from(given) == settings
    assert from_options({"kind": [KINDS[kind]], **choices_from(given)}, "cpu") == [Task(problem)]
