"""The regression gate."""

from dataclasses import replace

import pytest

from gemm_cli.errors import InputError
from gemm_cli.results.comparison import REGRESSIONS, Verdict, compare
from gemm_cli.results.criteria import Criteria
from tests.command import gemm
from tests.records import save, timed

OLD = [timed(1, 50.0), timed(2, 50.0)]


@pytest.fixture
def regressions(tmp_path):
    def regressions(new, old=OLD, **criteria):
        paths = save(tmp_path / "old.csv", old), save(tmp_path / "new.json", new)
        comparison = compare(*map(str, paths), Criteria(**criteria))
        found = list(comparison.having(*REGRESSIONS)["verdict"])
        assert comparison.exit_status == bool(found)
        return found

    return regressions


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (timed(2, 50.0), []),
        (timed(2, 52.0), []),
        (timed(2, 10.0), []),
        (timed(2, 55.0), [Verdict.SLOWER]),
        (timed(2, 55.0, spread=0.1), []),
        (timed(2, 50.0, "another pick"), []),
        (timed(2, 55.0, "another pick"), [Verdict.SLOWER]),
        (timed(2, 50.0, baseline=200.0), []),
        (timed(2, 50.0, status="failed"), [Verdict.BROKEN]),
        (timed(2, 50.0, status="unsupported"), [Verdict.BROKEN]),
        (timed(2, 50.0)[:1], [Verdict.MISSING_KERNEL]),
        (timed(3, 50.0), [Verdict.MISSING_PROBLEM]),
    ],
)
def test_verdicts(regressions, second, expected):
    assert regressions([OLD[0], second]) == expected


def test_the_threshold(regressions):
    assert regressions([OLD[0], timed(2, 55.0)], threshold=0.15) == []


@pytest.mark.parametrize("change", [{"gpu": "Another GPU"}, {"timing": "warm"}, {"timer": "cupti"}])
def test_other_conditions_need_speed_ups(regressions, change):
    new = [timed(1, 100.0, baseline=200.0), timed(2, 100.0, baseline=100.0)]
    new = [[replace(record, **change) for record in records] for records in new]
    with pytest.raises(InputError, match="--by speedup"):
        regressions(new)


def test_by_speed_up(regressions):
    new = [timed(1, 100.0, baseline=200.0), timed(2, 100.0, baseline=100.0)]
    new = [[replace(record, gpu="Another GPU") for record in records] for records in new]
    assert regressions(new, by="speedup") == [Verdict.SLOWER]


def test_files_that_share_no_problem(regressions):
    with pytest.raises(InputError, match="share no problem"):
        regressions([timed(3, 50.0)])


def test_the_command_takes_shards_and_writes_markdown(tmp_path):
    save(tmp_path / "old.csv", OLD)
    save(tmp_path / "new" / "1.csv", OLD[:1])
    save(tmp_path / "new" / "2.csv", [timed(2, 60.0, "x|y")])
    result = gemm("compare", "old.csv", "new", "--markdown", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stdout.startswith("**Regression: 1 slower.**")
    assert r"| `ours → x\|y` | 50.0 | 60.0 | +20.0% |" in result.stdout
    assert gemm("compare", "new/*.csv", "old.csv", cwd=tmp_path).returncode == 0
