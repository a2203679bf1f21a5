"""The classic table: CSV, with a line for each problem and a GFLOP/s column for each kernel."""

from gemm_cli.render.profile import csv_line, problem_cells, telling_columns
from gemm_cli.results.record import Record


def wide_text(problems: list[list[Record]]) -> str:
    """A kernel with no rate shows its status, and one that did not run is blank."""
    columns = telling_columns(records[0].problem for records in problems)
    rates = [_rates(records) for records in problems]
    kernels = list({kernel: None for row in rates for kernel in row})
    lines = [csv_line(columns + kernels)]
    for records, row in zip(problems, rates, strict=True):
        cells = problem_cells(records[0].problem, columns)
        lines.append(csv_line(cells + [row.get(kernel) for kernel in kernels]))
    return "\n".join(lines)


def _rates(records: list[Record]) -> dict[str, float | str]:
    rates: dict[str, float | str] = {}
    for record in records:
        rate = record.status if record.tflops is None else float(f"{record.tflops * 1e3:.6g}")
        if record.auto:
            rates["auto"] = rate
        # A user's kernel may have any name, such as a built-in one's.
        rates[f"user:{record.kernel}" if record.provider == "user" else record.kernel] = rate
    return rates
