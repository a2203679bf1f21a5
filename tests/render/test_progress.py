import itertools
import sys
import time

import pytest

from gemm_cli.render.progress import Progress


@pytest.fixture
def drawn(capsys, monkeypatch):
    """What a terminal is sent over four problems, the last as dear as 60 of the others."""

    def draw():
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
        progress = Progress([1, 1, 1, 60])
        for name in "abcd":
            with progress.working_on(name):
                pass
        return capsys.readouterr().err

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("CI", raising=False)
    return draw


def test_the_time_left_follows_the_cost(drawn):
    assert "3/4 0:01:00 left d" in drawn()


def test_a_ci_log_gets_no_bar(drawn, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert drawn() == ""
