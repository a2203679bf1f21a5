import re
from dataclasses import replace
from html.parser import HTMLParser

from tests.command import gemm
from tests.records import AWKWARD_NAMES, save, timed


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names.append(tag)


def test_shards_are_taken_together_in_a_geometric_mean(tmp_path):
    save(tmp_path / "1.csv", [timed(1, 100.0)])
    save(tmp_path / "2.json", [timed(2, 25.0)])
    result = gemm("report", "1.csv", "2.json", "--markdown", cwd=tmp_path)
    assert "| sgemm | 2 | 2.00× | 1.00× | 4.00× |" in result.stdout


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    cublas, ours = timed(64, 50.0)
    theirs = [replace(ours, provider="user", auto=False, kernel=name) for name in AWKWARD_NAMES]
    save(tmp_path / "rows.csv", [[cublas, ours, *theirs], timed(128, 40.0)])
    result = gemm("report", "rows.csv", "--html", "page.html", "--chart", "bars.png", cwd=tmp_path)
    assert result.returncode == 0
    assert all(name in result.stdout for name in AWKWARD_NAMES)
    page = (tmp_path / "page.html").read_text()
    tags = Tags(page).names
    assert "b" not in tags
    assert page.count("</script>") == tags.count("script")
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    for title in ("Throughput against size", "Speed-up heat map", "Roofline"):
        assert title in page
    assert (tmp_path / "bars.png").read_bytes().startswith(b"\x89PNG")


def test_a_report_never_replaces_results(tmp_path):
    paths = [save(tmp_path / f"{m}.csv", [timed(m, 50.0)]) for m in (1, 2)]
    before = paths[0].read_bytes()
    assert gemm("report", "--markdown", *paths).returncode == 2
    assert paths[0].read_bytes() == before
