import numpy as np
import pandas as pd
import pytest

from gemm_cli import api
from gemm_cli.errors import InputError
from gemm_cli.resources import KERNEL_SOURCES
from tests.command import gemm
from tests.faulty import SOURCE

SMALL = {"device": "cpu", "kernel": "simt_small"}


def test_it_gives_what_the_command_writes(tmp_path):
    frame = api.run("sgemm", m=np.array([5, 9]), n="6:7", k=8, transpose="nt", beta=-1, **SMALL)
    api.check(frame)
    command = (
        "sgemm --m 5,9 --n 6:7 --k 8 --transpose nt --beta -1 --device cpu --kernel simt_small"
    )
    gemm(*command.split(), "--csv", tmp_path / "command.csv")
    frame.to_csv(tmp_path / "api.csv", index=False)
    ours, theirs = (pd.read_csv(tmp_path / name) for name in ("api.csv", "command.csv"))
    pd.testing.assert_frame_equal(ours.drop(columns="timestamp"), theirs.drop(columns="timestamp"))
    assert gemm("compare", tmp_path / "api.csv", tmp_path / "command.csv").returncode == 0


def test_a_sweep_takes_rows_and_earlier_results():
    rows = [{"m": 3, "n": 4, "k": 5, "class": "tiny"}, {"m": 6, "n": 7, "k": 8, "batch": 2}]
    first = api.sweep(rows, kind="sgemm", **SMALL)
    again = api.sweep(first, **SMALL)
    for frame in (first, again):
        assert frame[["m", "batch", "class", "status"]].to_numpy().tolist() == [
            [3, 1, "tiny", "passed"],
            [6, 2, "", "passed"],
        ]


def test_check_names_the_faulty_row():
    files = [KERNEL_SOURCES / "examples" / "naive.cu", f"{SOURCE}:faulty<float, skips_last_row>"]
    blocks = [(32, 8), (16, 16)]
    frame = api.run("sgemm", m=20, n=20, k=20, kernel_file=files, block=blocks, **SMALL)
    assert list(frame["status"]) == ["passed", "passed", "failed"]
    with pytest.raises(AssertionError, match="row 19 was never written"):
        api.check(frame)


def test_check_fails_if_the_kernel_never_ran():
    wmma = KERNEL_SOURCES / "examples" / "wmma.cu"
    with pytest.raises(AssertionError, match="ran on no problem"):
        api.check(api.run("sgemm", m=20, n=20, k=20, kernel_file=wmma, **SMALL))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("zgemm", {}, "must be one of sgemm"),
        ("sgemm", {"m": -1}, "--m"),
        ("sgemm", {"m": []}, "--m takes at least one value"),
        ("sgemm", {"data": ["normal", "wide"]}, "--data takes one value"),
        ("sgemm", {"m": True}, "--m"),
        ("sgemm", {"size": 4}, "no option 'size'"),
        ("sgemm", {"csv": "out.csv"}, "no option 'csv'"),
        ("igemm", {"alpha": 0.5}, "whole number"),
    ],
)
def test_bad_input(kind, options, message):
    with pytest.raises(InputError, match=message):
        api.run(kind, **options)
