"""Files that a release wrote must open, whole, in every later one. Never edit these samples."""

from pathlib import Path

import pytest

from gemm_cli.results.reading import read_results, records_of
from gemm_cli.tuning import Tuning
from tests.bench import problem_of
from tests.command import rows_of

FIRST = Path(__file__).parent / "1"


@pytest.mark.parametrize("name", ["results.csv", "results.json"])
def test_results_of_format_1(name):
    records = records_of(read_results([str(FIRST / name)]).table)
    rows = rows_of((FIRST / "results.csv").read_text())
    assert [record.provider for record in records] == ["cublas", "cublaslt", "gemm"]
    for record, row in zip(records, rows, strict=True):
        assert record.problem == problem_of(
            "bf16gemm", "nn", 256, 256, 256, epilogue="gelu", bias=True
        )
        assert (row.pop("format"), row.pop("class")) == ("1", "")
        for column, cell in row.items():
            value = getattr(record, column)
            if isinstance(value, float):
                assert value == pytest.approx(float(cell)), column
            else:
                assert ("" if value is None else str(value)).lower() == cell.lower(), column


def test_a_tuning_file_of_format_1():
    tuning = Tuning(FIRST / "tuning.csv")
    square, skinny = (
        problem_of("sgemm", "nn", 512, 512, 512),
        problem_of("bf16gemm", "nn", 4096, 16, 4096),
    )
    assert tuning.pick(square, "NVIDIA H200") == ("wgmma_tf32x3_64x32", 2)
    assert tuning.pick(skinny, "NVIDIA H200") == ("wgmma_64x16", 1)
