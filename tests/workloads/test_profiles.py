from collections import Counter

import pytest

from gemm_cli.errors import InputError
from gemm_cli.problem import KINDS, TRANSPOSES, Problem
from gemm_cli.render.profile import profile_text
from gemm_cli.results.formats import CSV
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings
from gemm_cli.workloads import profiles
from gemm_cli.workloads.tasks import Task

SGEMM, HGEMM = KINDS["sgemm"], KINDS["hgemm"]


@pytest.fixture
def load(tmp_path):
    def load_text(text, notify=print, **choices):
        (tmp_path / "mine.csv").write_text(text)
        return profiles.load(tmp_path / "mine.csv", choices, notify)

    return load_text


def names(tasks):
    return [str(task.problem) for task in tasks]


def test_the_built_in_profiles_hold_what_they_say():
    assert list(profiles.built_in()) == ["smoke", "ci", "llm", "survey"]
    for name, count in (("smoke", 8), ("ci", 64), ("survey", 704)):
        problems = {task.problem for task in profiles.load(name, {})}
        assert len(problems) == count
        assert {problem.kind.name for problem in problems} == set(KINDS)
    assert {task.label for task in profiles.load("llm", {})} == {"prefill", "decode"}


def test_options_narrow_a_column_that_is_there():
    tasks = profiles.load("survey", {"kind": [SGEMM], "transpose": ["nt"]})
    assert Counter(task.label for task in tasks) == Counter(
        square=6, ragged=4, skinny=5, deep=3, shallow=2, wave=2
    )


def test_options_fill_in_a_column_that_is_not(load):
    tasks = load("m,n,k\n1,2,3\n", kind=[SGEMM, HGEMM], transpose=["nt", "tn"], beta=[1])
    assert names(tasks) == [f"{k} {t} 1×2×3" for k in ("sgemm", "hgemm") for t in ("nt", "tn")]
    assert {task.problem.beta for task in tasks} == {1}


def test_a_spreadsheet_with_extra_columns(load):
    notes = []
    text = (
        "Shapes;;\n\n Layer ;KIND;TransA;TransB;M;N;K;Alpha;Bias\n#1;BF16;T;N;4.096;8;64;0,5;TRUE\n"
    )
    expected = Problem(KINDS["bf16gemm"], "tn", 4096, 8, 64, alpha=0.5, bias=True)
    assert load(text, notes.append) == [Task(expected)]
    assert notes[0].endswith("layer")


def test_a_repeated_row_runs_again_and_one_commented_out_does_not(load):
    tasks = load("m,n,k\n1,2,3\n#4,5,6\n1,2,3\n", kind=[SGEMM])
    assert names(tasks) == ["sgemm nn 1×2×3"] * 2


def test_results_give_each_problem_once(load):
    problems = [Problem(HGEMM, "tn", 5, 6, 7, beta=-2, lda=9), Problem(SGEMM, "nn", 1, 1, 1)]
    records = [
        Record.of(problem, Settings(), provider="gemm", kernel=name, status="passed")
        for problem in problems
        for name in "ab"
    ]
    cut_off = "1,sgemm,nn,4096,4096,40"
    assert load(CSV.head + CSV.encode(records) + cut_off) == [Task(p) for p in problems]


def test_a_dry_run_reads_back_as_the_same_tasks(load):
    tasks = [
        Task(Problem(HGEMM, "tn", 5, 6, 7, 2, 0.1, -2, 9, 0, 0, "row", "gelu", True), '=a,"b"'),
        Task(Problem(SGEMM, "nn", 3, 2, 1)),
    ]
    assert load(profile_text(tasks)) == tasks
    assert "\"'=a" in profile_text(tasks)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,m,n,k\n", "holds no problems"),
        ("m,n,k\n1,2,3\n", "line 1: there is no kind column"),
        ("kind,m,n,k,M\nsgemm,1,2,3,4\n", "2 columns are named m"),
        (
            "title\nkind,m,n,k\n\nsgemm,1,x,3\n",
            r"mine.csv, line 4, column 3 \(n\): must be a whole",
        ),
        ("kind,m,n,k\nsgemm,1,2\n", r"line 2, column 4 \(k\): must not be blank"),
        ("kind,transpose,m,n,k\nsgemm,,1,2,3\n", r"\(transpose\): must not be blank"),
        ("m,n,k,kind\n#N/A,2,3,sgemm\n", r"line 2, column 1 \(m\)"),
        ("kind,m,n,k\nzgemm,1,2,3\n", r"\(kind\): must be one of sgemm"),
        ("kind,m,n,k,lda\nsgemm,9,2,3,8\n", r"line 2, column 5 \(lda\): must be from 9"),
        ("kind,m,n,k,alpha\nigemm,1,2,3,0.5\n", r"\(alpha\): must be a whole number for igemm"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_narrowing_to_nothing_says_what_there_is():
    with pytest.raises(InputError, match=r"--kind .* bf16gemm, fp8gemm"):
        profiles.load("llm", {"kind": [SGEMM]})


def test_filling_in_is_held_to_the_limit(load):
    with pytest.raises(InputError, match="limit is 100,000"):
        load("m,n,k\n1,2,3\n", kind=[SGEMM], transpose=TRANSPOSES, batch=range(1, 30_000))
