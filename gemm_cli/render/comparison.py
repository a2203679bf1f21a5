"""What `gemm compare` says: the verdict first, then the rows behind it, worst first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gemm_cli.measure.statistics import FEWEST_FOR_INTERVAL
from gemm_cli.render.document import Document, Paragraph, Table, first_line, plural, ratio
from gemm_cli.render.names import problem_name
from gemm_cli.results.comparison import REGRESSIONS, Comparison, Verdict
from gemm_cli.results.pairing import CONDITIONS
from gemm_cli.results.reading import records_of
from gemm_cli.results.record import Record

_TITLES = {
    Verdict.BROKEN: "No longer passing",
    Verdict.MISSING_PROBLEM: "Missing problems",
    Verdict.MISSING_KERNEL: "Missing kernels",
    Verdict.SLOWER: "Slower",
    Verdict.STILL_FAILING: "Failing before and after",
    Verdict.SLOWER_CUBLAS: "Slower cuBLAS (a regression only with --gate-cublas)",
    Verdict.FASTER: "Faster",
}
_TIMED = (Verdict.SLOWER, Verdict.SLOWER_CUBLAS, Verdict.FASTER)


@dataclass(frozen=True)
class _Pair:
    values: dict[Any, Any]  # a row of `Comparison.pairs`
    old: Record | None
    new: Record | None

    @property
    def names(self) -> list[str]:
        """The problem and the kernel."""
        records = [record for record in (self.old, self.new) if record]
        kernel = " → ".join(dict.fromkeys(record.kernel for record in records))
        if self.old and self.new and self.old.math and self.new.math not in (self.old.math, ""):
            kernel += f" ({self.old.math} → {self.new.math})"
        if self.new and self.new.throttled:
            kernel += " (throttled)"
        return [problem_name(records[0]), kernel]


def comparison_document(comparison: Comparison, most_rows: int | None) -> Document:
    document: Document = [_headline(comparison), *map(Paragraph, _notes(comparison))]
    for verdict in _TITLES:
        if len(pairs := comparison.having(verdict)):
            document.append(_table(comparison, verdict, pairs, most_rows))
    return document


def _counts(comparison: Comparison, verdicts: Iterable[Verdict]) -> str:
    counts = comparison.pairs["verdict"].value_counts()
    return ", ".join(
        plural(counts[name], name) if name.startswith("missing") else f"{counts[name]:,} {name}"
        for name in verdicts
        if counts[name]
    )


def _headline(comparison: Comparison) -> Paragraph:
    if comparison.exit_status:
        return Paragraph(f"Regression: {_counts(comparison, REGRESSIONS)}.", "bad")
    return Paragraph("No regression.", "good")


def _notes(comparison: Comparison) -> Iterator[str]:
    pairs, criteria = comparison.pairs, comparison.criteria
    old, new = comparison.old.table, comparison.new.table
    others = [name for name in Verdict if name not in (*REGRESSIONS, Verdict.IGNORED)]
    if counts := _counts(comparison, others):
        yield f"{'Other rows' if comparison.exit_status else 'Rows'}: {counts}."
    measured = pairs[pairs["ratio"].notna()]
    if measured.empty:
        yield "There are no times to compare, so only statuses were compared."
    else:
        ours = measured[~measured["cublas"]]
        mean = float(np.exp(np.log((ours if len(ours) else measured)["ratio"]).mean()))
        measure = "time" if criteria.by == "time" else "speed-up"
        yield (
            f"Geometric mean {measure}: {_change(mean, criteria.by)}. "
            f"Threshold: {criteria.threshold * 100:g}% beyond the noise."
        )
    for column in (*CONDITIONS, "driver", "cublas_version", "version"):
        before, after = (", ".join(sorted(set(side[column].unique()))) for side in (old, new))
        if before != after:
            yield f"Column {column} changed from {before or 'blank'} to {after or 'blank'}."
    if any((pd.to_numeric(side["samples"]) < FEWEST_FOR_INTERVAL).any() for side in (old, new)):
        yield f"Some rows have under {FEWEST_FOR_INTERVAL} samples: too few to show their noise."
    yield from comparison.old.notes + comparison.new.notes


def _change(cost_ratio: float, by: str) -> str:
    return f"{(cost_ratio if by == 'time' else 1 / cost_ratio) - 1:+.1%}"


def _table(
    comparison: Comparison, verdict: Verdict, pairs: pd.DataFrame, most: int | None
) -> Table:
    by = comparison.criteria.by
    cells: Callable[[_Pair], list[str]]
    numeric = range(0)
    if verdict in _TIMED:
        pairs = pairs.sort_values("ratio", ascending=verdict == Verdict.FASTER, kind="stable")
        unit = " µs" if by == "time" else ""
        header = ["problem", "kernel", f"old{unit}", f"new{unit}", "change", "noise"]
        cells, numeric = lambda pair: _measures(pair, by), range(2, 6)
    elif verdict == Verdict.MISSING_PROBLEM:
        header, cells = ["problem"], lambda pair: pair.names[:1]
    elif verdict == Verdict.MISSING_KERNEL:
        header, cells = ["problem", "kernel"], lambda pair: pair.names
    else:
        header, cells = ["problem", "kernel", "old", "new", "detail"], _statuses
    shown = pairs[:most]
    old = _records(comparison.old.table, shown["row_old"])
    new = _records(comparison.new.table, shown["row_new"])
    rows = [cells(_Pair(*sides)) for sides in zip(shown.to_dict("records"), old, new, strict=True)]
    return Table(_TITLES[verdict], header, rows, numeric, len(pairs) - len(rows))


def _records(table: pd.DataFrame, places: pd.Series) -> list[Record | None]:
    found = iter(records_of(table.iloc[places.dropna().astype(int).to_numpy()]))
    return [next(found) if present else None for present in places.notna()]


def _measures(pair: _Pair, by: str) -> list[str]:
    sides = [pair.values[f"{by}_{side}"] for side in ("old", "new")]
    shown = [f"{value:,.1f}" if by == "time" else ratio(value) for value in sides]
    return [*pair.names, *shown, _change(pair.values["ratio"], by), f"{pair.values['noise']:.1%}"]


def _statuses(pair: _Pair) -> list[str]:
    assert pair.new is not None
    status = "not timed" if pair.new.status == "passed" else pair.new.status
    return [*pair.names, pair.old.status if pair.old else "–", status, first_line(pair.new.detail)]
