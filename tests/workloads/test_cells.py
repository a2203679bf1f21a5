import pytest

from gemm_cli.workloads.cells import parse


@pytest.mark.parametrize(
    "cell",
    ["4096", "4096.0", "4096,00", "4,096", "4.096", "4\xa0096", "4'096", "4,096.00", "4.096E+03"],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_size_is_read_however_it_is_formatted(cell, delimiter):
    assert parse("m", cell, delimiter) == 4096


@pytest.mark.parametrize(
    ("name", "cell", "delimiter", "expected"),
    [
        ("m", "50,000", ",", 50000),
        ("k", "1.048.576", ";", 1048576),
        ("alpha", "0,125", ";", 0.125),
        ("alpha", "−1,5", ";", -1.5),
        ("alpha", "1.500", ",", 1.5),
        ("alpha", "1.234,5", ";", 1234.5),
        ("alpha", "1,5E-03", ";", 0.0015),
    ],
)
def test_marks_that_have_one_reading(name, cell, delimiter, expected):
    assert parse(name, cell, delimiter) == expected


@pytest.mark.parametrize(
    ("name", "cell", "message"),
    [
        ("m", "50.000", "could be 50000 or 50"),
        ("alpha", "1,500", "could be 1500 or 1.5"),
        ("alpha", "1.500", "could be 1500 or 1.5"),
        ("k", "1.05E+06", "rounded"),
        ("m", "64,128,256.5", "whole number"),
    ],
)
def test_an_ambiguous_number_is_not_guessed(name, cell, message):
    with pytest.raises(ValueError, match=message):
        parse(name, cell, ";")
