"""All that the command does before it needs a device."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gemm_cli.cli.group import CLASSIC_PROGRAMS
from tests.command import environment, gemm, rows_of


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sgemm --i 0", "--i"),
        ("sgemm --m -1", "--m"),
        ("sgemm --m 1e99", "--m"),
        ("sgemm --alpha nan", "--alpha"),
        ("igemm --alpha 0.5", "--alpha must be a whole number"),
        ("sgemm --m 100 --lda 99", "--lda must be from 100"),
        ("igemm --epilogue gelu", "whole numbers"),
        ("sgemm --m 1:1000000000", "limit is 100,000"),
        ("sgemm --m 1:1000 --n 1:1000 --k 1:1000", "1,000,000,000 problems"),
        ("sgemm --schmoo=1000000000", "limit is 100,000"),
        ("sgemm --schmoo --m 64", "leave out --m"),
        ("sgemm --kernel no_such_kernel", "no_such_kernel"),
        ("sgemm --device gpu", "--device"),
        ("sgemm --device cpu --m 65536 --n 65536 --k 65536", "may be at most"),
        ("sgemm --split-k 0", "--split-k"),
        ("sgemm --shard 0/2", "--shard"),
        ("sgemm --kernel-file absent.cu:name", "there is no file 'absent.cu'"),
        ("sgemm --block 16,16", "--block needs --kernel-file"),
        ("sgemm --kernel-file empty.csv --tile 16", "--tile"),
        ("sgemm --csv empty.csv", "--overwrite"),
        ("sgemm --resume", "--csv"),
        ("sgemm --csv - --json -", "standard output"),
        ("sgemm --csv - --wide", "standard output"),
        ("sgemm_nt --transpose tn", "fixes --transpose"),
        ("sweep empty.csv", "holds no problems"),
        ("sweep nothing", "smoke, ci, llm, survey"),
        ("sweep .", "cannot read"),
        ("sgem", "Did you mean 'sgemm'"),
    ],
)
def test_bad_input_is_named_with_or_without_a_gpu(tmp_path, command, message):
    (tmp_path / "empty.csv").write_text("kind,m,n,k\n")
    result = gemm(*shlex.split(command), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert (tmp_path / "empty.csv").read_text() == "kind,m,n,k\n"


def test_a_message_cannot_steer_the_terminal():
    assert "\\x1b[2J is neither" in gemm("sweep", "\x1b[2J").stderr


def test_without_a_gpu_it_names_the_emulator():
    result = gemm("sgemm", CUDA_VISIBLE_DEVICES="")
    assert (result.returncode, result.stdout) == (3, "")
    assert "--device cpu" in result.stderr


@pytest.mark.parametrize("command", ["", "sgemm", "sweep", "devices"])
def test_help_fits_80_columns_and_loads_nothing_slow(command):
    result = gemm(*command.split(), "--help", PYTHONPROFILEIMPORTTIME="1", COLUMNS="80")
    assert result.returncode == 0
    assert max(map(len, result.stdout.splitlines())) <= 80
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "cuda"}


def test_sweep_help_lists_the_profiles():
    assert "survey  704 problems" in gemm("sweep", "--help").stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sgemm", ["sgemm,nn,4096,4096,4096"]),
        ("dgemm --device cpu --m 3", ["dgemm,nn,3,256,256"]),
        ("hgemm_tn --m=1 --n=2 --k=3 --i=100 --beta=-1", ["hgemm,tn,1,2,3,-1.0"]),
        ("wgemm --m 1 --m 2:3 --n 5 --k 5", [f"wgemm,nn,{m},5,5" for m in (1, 2, 3)]),
        ("sgemm_nt --schmoo=1", ["sgemm,nt,1024,1408,2784"]),
        ("sweep smoke --kind igemm", ["igemm,nn,129,67,250,ragged"]),
    ],
)
def test_a_dry_run_prints_the_problems(command, expected):
    assert gemm(*command.split(), "--dry-run").stdout.splitlines()[1:] == expected


def test_a_bare_schmoo_is_100_problems_in_each_transpose():
    assert len(rows_of(gemm("igemm", "--schmoo", "--transpose", "all", "--dry-run").stdout)) == 400


def test_a_classic_program_goes_by_its_name(tmp_path):
    assert len(CLASSIC_PROGRAMS) == 20
    program = tmp_path / "igemm_tt"
    program.write_text("from gemm_cli.cli import classic\nclassic()\n")
    command = [sys.executable, program, "--m=7", "--dry-run"]
    output = subprocess.check_output(command, env=environment(), text=True)
    assert output == "kind,transpose,m,n,k\nigemm,tt,7,4096,4096\n"


@pytest.mark.parametrize("command", ["--help", "sweep survey --dry-run"])
def test_a_closed_pipe(command):
    reading, writing = os.pipe()
    os.close(reading)
    result = gemm(*command.split(), stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, "Stopped: the output was closed.\n")


def test_a_full_disk():
    with Path("/dev/full").open("w") as full:
        result = gemm("sgemm", "--dry-run", stdout=full)
    assert (result.returncode, result.stderr) == (3, "Error: No space left on device\n")
