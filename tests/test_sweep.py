"""The real command on real kernels."""

import json
import resource
import shlex
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from tests.command import PROGRAM, environment, gemm, rows_of

# One small kernel, so that only it needs compiling.
SMALL = shlex.split("sgemm --device cpu --kernel 'simt*small' --n 24 --k 40")
SWEEP = [*SMALL, "--m", "1:40"]

WRITES_ZEROS = """
extern "C" __global__ void zeros(int m, int n, int k, float alpha, const float* a, const float* b,
                                 float beta, float* c) {
    c[blockIdx.x + blockIdx.y * m] = 0;
}
"""


def sizes_in(path):
    return [int(row["m"]) for row in rows_of(path.read_text()) if row["provider"] == "gemm"]


def test_one_problem_on_the_emulator():
    result = gemm(*SMALL, "--m", 33, PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0
    assert result.stdout.startswith("sgemm nn 33×24×40\n")
    assert "passed" in result.stdout
    assert "TFLOP/s" not in result.stdout
    assert "pandas" not in result.stderr


def test_a_profile_with_every_export(tmp_path):
    (tmp_path / "mine.csv").write_text("M;N;K;Class\n5;6;7;first\n8;9;10;=second\n")
    result = gemm(
        *shlex.split("sweep mine.csv --kind sgemm --device cpu --kernel 'simt*small'"),
        *shlex.split("--json - --csv out/rows.csv --junit rows.xml"),
        cwd=tmp_path,
    )
    assert result.returncode == 0
    assert [(row["class"], row["status"], row["time_us"]) for row in json.loads(result.stdout)] == [
        ("first", "passed", None),
        ("=second", "passed", None),
    ]
    assert sizes_in(tmp_path / "out/rows.csv") == [5, 8]
    assert len(list(ElementTree.parse(tmp_path / "rows.xml").iter("testcase"))) == 2


def test_shards_make_up_the_sweep(tmp_path):
    sizes = []
    for index in (1, 2):
        path = tmp_path / f"{index}.csv"
        assert gemm(*SMALL, "--m", "1:5", "--shard", f"{index}/2", "--csv", path).returncode == 0
        sizes += sizes_in(path)
    assert sorted(sizes) == [1, 2, 3, 4, 5]


def test_a_wrong_kernel_fails_and_its_command_fails_again(tmp_path):
    (tmp_path / "my kernel.cu").write_text(WRITES_ZEROS)
    result = gemm(
        *shlex.split("sgemm --device cpu --m 3,4 --n 5 --k 6 --kernel none --block 1 --tile 1,1"),
        *("--kernel-file", "my kernel.cu", "--dump", "dump"),
        cwd=tmp_path,
    )
    assert result.returncode == 1
    assert list((tmp_path / "dump").rglob("*.npy"))
    commands = [line for line in result.stdout.splitlines() if line.startswith("    gemm ")]
    again = gemm(*shlex.split(commands[1])[1:], cwd=tmp_path)
    assert again.returncode == 1
    assert again.stdout.startswith("sgemm nn 4×5×6\n")


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_stopped_sweep_is_completed_by_resume(tmp_path, stop, status):
    path = tmp_path / "rows.csv"
    with subprocess.Popen(
        [*PROGRAM, *SWEEP, "--csv", path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(),
        # A shell's background job, as this test may be, ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stdout if "3×24×40" in line)
        process.send_signal(stop)
        messages = process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert "Traceback" not in messages
    assert stop == signal.SIGKILL or "--resume" in messages
    saved = path.read_text()
    assert 3 <= len(sizes_in(path)) < 40

    assert gemm(*SWEEP, "--csv", path, "--resume").returncode == 0
    assert path.read_text().startswith(saved)
    assert sizes_in(path) == list(range(1, 41))


def test_a_disk_that_fills_keeps_whole_rows(tmp_path):
    path = tmp_path / "rows.csv"
    assert gemm(*SMALL, "--m", 1).returncode == 0  # compiles, while there is room
    full = subprocess.run(
        [*PROGRAM, *SWEEP, "--csv", path],
        capture_output=True,
        text=True,
        env=environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert full.returncode == 3
    assert "--resume" in full.stderr
    assert 0 < len(sizes_in(path)) < 40
    assert gemm(*SWEEP, "--csv", path, "--resume", "--seed", 1).returncode == 2
    assert gemm(*SWEEP, "--csv", path, "--resume").returncode == 0
    assert sizes_in(path) == list(range(1, 41))


@pytest.mark.gpu
def test_the_default_command(tmp_path):
    result = gemm(*shlex.split("sgemm --transpose nt --m 4096 --csv rows.csv"), cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    rows = rows_of((tmp_path / "rows.csv").read_text())
    assert {row["provider"] for row in rows} == {"cublas", "cublaslt", "gemm"}
    (pick,) = (row for row in rows if row["auto"] == "true")
    assert pick["status"] == "passed"
    assert float(pick["speedup"]) > 0
    assert f"* {pick['kernel'][:12]}" in result.stdout


@pytest.mark.gpu
def test_a_problem_that_cublas_refuses():
    result = gemm(*shlex.split("igemm --m 1001 --n 1001 --k 1001 --kernel auto --csv -"))
    assert result.returncode == 0, result.stderr
    rows = {row["provider"]: row for row in rows_of(result.stdout)}
    assert rows["cublas"]["status"] == rows["cublaslt"]["status"] == "unsupported"
    assert (rows["gemm"]["status"], rows["gemm"]["speedup"]) == ("passed", "")
    assert float(rows["gemm"]["time_us"]) > 0


@pytest.mark.gpu
def test_a_sweep_goes_on_past_a_problem_too_large_for_memory(tmp_path):
    (tmp_path / "sizes.csv").write_text("m,n,k\n1000000,1000000,64\n256,256,256\n")
    result = gemm(*shlex.split("sweep sizes.csv --kind sgemm --csv -"), cwd=tmp_path)
    assert result.returncode == 3
    assert "out of memory" in result.stderr
    statuses = {(row["m"], row["status"]) for row in rows_of(result.stdout)}
    assert statuses == {("1000000", "unsupported"), ("256", "passed")}
