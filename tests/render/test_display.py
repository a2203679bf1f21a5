from dataclasses import replace

import pytest

from gemm_cli.problem import KINDS, Problem
from gemm_cli.render.display import Display
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings
from gemm_cli.workloads.tasks import Task
from tests.command import rows_of

LARGE = Problem(KINDS["sgemm"], "nt", 4096, 4096, 4096)
SMALL = Problem(KINDS["sgemm"], "nt", 64, 64, 64, beta=1)


def timed(problem, provider, kernel, time_us, **columns):
    measured = {
        "status": "passed",
        "math": "fp32",
        "error": 2.5e-7,
        "time_us": time_us,
        "time_low_us": time_us * 0.995,
        "time_high_us": time_us * 1.002,
        "tflops": problem.operations / time_us / 1e6,
        "speedup": 2600 / time_us,
        "gpu": "NVIDIA H200",
        "sm_clock_mhz": 1980,
    }
    return Record.of(problem, Settings(), provider=provider, kernel=kernel, **measured | columns)


def untimed(problem, provider, kernel, status, detail):
    return Record.of(
        problem, Settings(), provider=provider, kernel=kernel, status=status, detail=detail
    )


def usual(problem, pick="wgmma_fp16x3_128x128"):
    return [
        timed(problem, "cublas", "cublas", 2600),
        timed(problem, "gemm", "simt_huge", 500),
        timed(problem, "gemm", pick, 650, auto=True, math="fp16x3"),
    ]


@pytest.fixture
def show(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def show_problems(*problems, device="0", wide=False, exporting=False):
        tasks = [Task(records[0].problem) for records in problems]
        display = Display(tasks, tasks, Settings(device=device), wide, exporting)
        for task, records in zip(tasks, problems, strict=True):
            with display.working_on(task):
                display.add(records)
        display.close(list(problems))
        display.conclude(list(problems), "")
        return capsys.readouterr()

    return show_problems


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_table_of_one_problem(show):
    shown = show([*usual(LARGE), untimed(LARGE, "cublaslt", "cublaslt", "unsupported", "why")])
    assert shown.err == ""
    assert "\x1b" not in shown.out
    assert all(len(line) <= 80 and line == line.rstrip() for line in shown.out.splitlines())
    assert {
        "Kernel Math Time µs TFLOP/s Speed-up Error Verdict",
        "cublas fp32 2600 52.9 1.00× 2.5e-07 passed",
        "* wgmma_fp16x3_128x128 fp16x3 650.0 211.4 4.00× 2.5e-07 passed",
        "cublaslt unsupported: why",
    } <= set(words(shown.out))
    assert "NVIDIA H200: cold L2, CUDA events" in shown.out
    assert "±0.5%" in shown.out


def test_a_long_name_folds_and_costs_no_figure(show):
    shown = show(usual(LARGE, pick="Q" * 90)).out
    assert shown.count("Q") == 90
    assert "fp16x3 650.0 211.4 4.00× 2.5e-07 passed" in " ".join(shown.split())


def test_the_emulator_shows_no_times(show):
    shown = show(usual(LARGE), device="cpu").out
    assert "Kernel Math Error Verdict" in words(shown)


def test_a_sweep_has_a_line_a_problem_and_a_summary(show):
    shown = show(usual(LARGE), usual(SMALL))
    assert shown.err == ""
    assert "sgemm nt 4096×4096×4096 wgmma_fp16x3_128x128 650.0 211.4 4.00× passed" in words(
        shown.out
    )
    assert "simt_huge" not in shown.out
    assert "6 rows: 6 passed." in shown.out


@pytest.mark.parametrize("others", [[], [usual(LARGE)]])
def test_a_failure_is_explained_with_its_command(show, others):
    failure = untimed(SMALL, "gemm", "simt_tall", "failed", "3 elements are wrong")
    assert {
        "simt_tall failed: 3 elements are wrong",
        "gemm sgemm --transpose nt --m 64 --n 64 --k 64 --beta 1 --kernel simt_tall",
    } <= set(words(show([*usual(SMALL), failure], *others).out))


@pytest.mark.parametrize("others", [[], [usual(SMALL)]])
def test_throttling_is_flagged(show, others):
    shown = show([replace(record, throttled=True) for record in usual(LARGE)], *others).out
    assert "passed !" in shown
    assert "throttled or busy" in shown


@pytest.mark.parametrize("name", ['a,"b"', "=1+1", "[red]", "[/x]", "<b>", ":smile:", "\x1b[2J"])
@pytest.mark.parametrize("others", [[], [usual(SMALL)]])
def test_names_stay_text(show, name, others):
    shown = show([*usual(LARGE), untimed(LARGE, "user", name, "failed", name)], *others).out
    assert shown.count(name.replace("\x1b", "\\x1b")) >= 3
    assert "\x1b" not in shown


def test_an_export_keeps_standard_output_to_itself(show):
    shown = show(usual(LARGE), usual(SMALL), exporting=True)
    assert shown.out == ""
    assert "6 passed" in shown.err


def test_the_classic_table_has_a_column_for_every_kernel(show):
    failure = untimed(SMALL, "user", "cublas", "failed", "wrong")
    first, second = rows_of(show(usual(LARGE), [*usual(SMALL, "other"), failure], wide=True).out)
    assert (first["m"], first["cublas"], first["auto"]) == ("4096", "52861.1", "211445.0")
    assert (first["other"], second["other"]) == ("", second["auto"])
    assert second["user:cublas"] == "failed"
