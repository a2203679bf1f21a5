from pathlib import Path

import pytest

from gemm_cli.delimited import find_header, read_rows, read_text
from gemm_cli.errors import InputError


def rows(text):
    path = Path("table.csv")
    return list(read_rows(path, text, find_header(path, text, ["m", "n"])))


@pytest.mark.parametrize(
    "content",
    [
        b"m,n\n1,2\n",
        b"m,n\n1,2",
        b"\xef\xbb\xbfm,n\r\n1,2\r\n",
        b"m,n\r1,2\r",
        b"m;n\n1;2\n",
        b"sep=;\nm;n\n1;2\n",
        b" M \t N \n 1 \t 2 \n",
        b'"m", "n"\n"1", "2"\n',
        b"Caf\xe9 shapes, 2025\n\nm,n\n\n1,2,,\n,\n",
        b"# m,n\n# a remark, with, commas\n1,2\n",
        b"m,n\n1,2\nM,N\n",
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    assert [row.cells for row in rows(read_text(tmp_path / "table.csv"))] == [{"m": "1", "n": "2"}]


def test_line_numbers_count_titles_blanks_and_lines_inside_cells():
    assert [row.line for row in rows('title\nm,n,note\n\n1,2,"a\nb"\n3,4\n')] == [4, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header row names the columns m, n"),
        ("m,n\n1,2\n4,096,2\n", "line 3: 3 cells, but the header names 2"),
        ('m,n,note\n1,2,"open\n3,4,\n', "line 2: a quotation mark is never closed"),
    ],
)
def test_a_broken_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        rows(text)
