import pytest

from gemm_cli.errors import InputError
from gemm_cli.tuning import TUNING_FILE, Tuning, winner
from tests.bench import problem_of
from tests.command import gemm, rows_of
from tests.records import timed


def search(rival_time, **changes):
    pick = timed(64, 50.0, "simt_large", split_k=1)[1]
    rival = timed(64, rival_time, "simt_small", auto=False, split_k=2, **changes)[1]
    return [pick, rival]


def test_a_rival_must_be_right_and_faster_beyond_the_noise():
    assert winner(search(45.0)).kernel == "simt_small"
    assert winner(search(49.8)).kernel == "simt_large"
    assert winner(search(45.0, status="failed")).kernel == "simt_large"


def test_a_file_holds_for_its_problems_and_its_gpu(tmp_path):
    path = tmp_path / "tuned.csv"
    path.write_text(TUNING_FILE.head + TUNING_FILE.encode(search(45.0)))
    tuning = Tuning(path)
    assert tuning.pick(problem_of("sgemm", "nn", 64, 64, 64, alpha=3), "Some GPU") == (
        "simt_small",
        2,
    )
    assert tuning.pick(problem_of("sgemm", "nt", 64, 64, 64), "Some GPU") is None
    with pytest.raises(InputError, match="was tuned on 'Some GPU'"):
        tuning.pick(problem_of("sgemm", "nn", 64, 64, 64), "Another GPU")


@pytest.mark.parametrize("kernel", ["simt_small", "one_that_has_gone"])
def test_a_run_uses_the_file_and_its_rows_say_so(tmp_path, kernel):
    path = tmp_path / "tuned.csv"
    path.write_text(
        f"format,gpu,kind,m,n,k,kernel,split_k\n1,CPU emulator,sgemm,8,8,40,{kernel},2\n"
    )
    result = gemm(
        *[
            "sgemm",
            "--device",
            "cpu",
            "--m",
            "8,9",
            "--n",
            "8",
            "--k",
            "40",
            "--csv",
            "-",
            "--tuning",
        ],
        path,
    )
    assert result.returncode == 0
    first, second = rows_of(result.stdout)
    assert second["tuned"] == "false"
    if kernel == "simt_small":
        assert (first["kernel"], first["split_k"], first["tuned"]) == (kernel, "2", "true")
    else:
        assert (first["status"], first["tuned"]) == ("passed", "false")


@pytest.mark.gpu
def test_tune_then_run(tmp_path):
    (tmp_path / "mine.csv").write_text("kind,m,n,k\nbf16gemm,300,40,5000\n")
    assert gemm("tune", "mine.csv", "--out", "tuned.csv", cwd=tmp_path).returncode == 0
    [tuned] = rows_of((tmp_path / "tuned.csv").read_text())
    result = gemm("sweep", "mine.csv", "--tuning", "tuned.csv", "--csv", "-", cwd=tmp_path)
    [row] = [row for row in rows_of(result.stdout) if row["tuned"] == "true"]
    assert (row["kernel"], row["split_k"]) == (tuned["kernel"], tuned["split_k"])
