import pytest

from gemm_cli.workloads.values import parse_list


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("m", "4096, 14336,4096", [4096, 14336]),
        ("m", "1e3", [1000]),
        ("m", "3:5", [3, 4, 5]),
        ("m", "128:512:128", [128, 256, 384, 512]),
        ("m", "1:10:4", [1, 5, 9]),
        ("m", "1:8:x2,100", [1, 2, 4, 8, 100]),
        ("m", "3:100:x3", [3, 9, 27, 81]),
        ("transpose", "ALL", ["nn", "nt", "tn", "tt"]),
        ("transpose", "TN,nn", ["tn", "nn"]),
        ("beta", "0,-1.5,2e-3", [0, -1.5, 0.002]),
    ],
)
def test_lists_and_ranges(name, text, expected):
    assert parse_list(name, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "whole number"),
        ("1.5", "whole number"),
        ("1e999999999", "whole number"),
        ("4,096", "thousands separator"),
        ("9:1", "smaller end first"),
        ("1:9:0", "step"),
        ("1:9:x1", "factor"),
        ("1:2:3:4", "a range is"),
        ("1:1000000000", "limit is 100,000"),
    ],
)
def test_bad_sizes_say_what_is_wrong(text, message):
    with pytest.raises(ValueError, match=message):
        parse_list("m", text)
