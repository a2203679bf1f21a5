import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

from gemm_cli.errors import InputError
from gemm_cli.results.exports import Exports
from gemm_cli.results.reading import read_results, records_of
from gemm_cli.results.record import COLUMNS
from gemm_cli.settings import Settings
from tests.records import AWKWARD_NAMES, save, timed


def read(*paths):
    return records_of(read_results(map(str, paths)).table)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_names_and_details_come_back_as_they_were(tmp_path, suffix):
    problems = [
        timed(m, 50.0, name, detail=f"{name}\nmore") for m, name in enumerate(AWKWARD_NAMES, 1)
    ]
    found = read(save(tmp_path / f"rows{suffix}", problems))[1::2]
    assert [(row.kernel, row.detail) for row in found] == [
        (name, f"{name}\nmore") for name in AWKWARD_NAMES
    ]


def test_pandas_reads_the_csv_and_no_cell_is_a_formula(tmp_path):
    path = save(tmp_path / "rows.csv", [timed(1, 50.0, "=1+1", detail="@cmd")])
    table = pd.read_csv(path)
    assert tuple(table.columns) == COLUMNS
    assert list(table["auto"]) == [False, True]
    assert list(table["speedup"]) == [1, 2]
    assert not [cell for row in csv.reader(path.open()) for cell in row if cell[:1] in {"=", "@"}]


def test_junit_and_json_are_whole_after_every_problem(tmp_path):
    junit, rows = tmp_path / "rows.xml", tmp_path / "rows.json"
    with Exports(Settings(), junit=junit, json=rows) as exports:
        for count, name in enumerate(AWKWARD_NAMES, 1):
            exports.write(timed(count, 50.0, name, status="failed", detail="\x1b<wrong>"))
            assert len(json.loads(rows.read_text())) == 2 * count
            failures = ElementTree.parse(junit).findall(".//testcase[failure]")
            assert [case.get("name") for case in failures] == AWKWARD_NAMES[:count]


def test_an_existing_file_is_kept(tmp_path):
    path = save(tmp_path / "rows.csv", [timed(1, 50.0)])
    before = path.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        Exports(Settings(), csv=path)
    with Exports(Settings(), csv=path, overwrite=True):
        pass  # a run that measured nothing
    assert path.read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_file_cut_anywhere_resumes_from_its_whole_problems(tmp_path, suffix):
    problems = [timed(m, 50.0, detail="two\nlines") for m in (1, 2)]
    whole = save(tmp_path / f"whole.{suffix}", problems).read_bytes()
    path = tmp_path / f"cut.{suffix}"
    for length in range(1, len(whole), 37):
        path.write_bytes(whole[:length])
        with Exports(Settings(), resume=True, **{suffix: path}) as exports:
            for records in problems[len(exports.earlier) :]:
                exports.write(records)
        assert path.read_bytes() == whole, length


def test_resume_refuses_another_gpu(tmp_path):
    path = save(tmp_path / "rows.csv", [timed(1, 50.0)])
    with pytest.raises(InputError, match="Some GPU"):
        Exports(Settings(), csv=path, resume=True).write(
            [replace(record, gpu="Another GPU") for record in timed(2, 50.0)]
        )


def test_a_file_saved_again_by_a_spreadsheet(tmp_path):
    path = save(tmp_path / "rows.csv", [timed(1, 50.5), timed(2, 12.25)])
    table = pd.read_csv(path).replace({True: "TRUE", False: "FALSE"})
    table["seed"] = 0.0
    saved = tmp_path / "saved.csv"
    table.to_csv(
        saved, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    assert read(saved) == read(path)


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="upgrade gemm"):
        read(save(tmp_path / "rows.csv", [timed(1, 50.0, format=2)]))
