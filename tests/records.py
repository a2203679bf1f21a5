"""Made-up results, for the code that reads and writes them."""

from dataclasses import replace

from gemm_cli.results.exports import Exports
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings
from tests.bench import problem_of

AWKWARD_NAMES = ['a,"b"', "=1+1", "[red]", "<b>", "</script>", "@all", "x|y", "'=", "NA"]


def timed(m, time, kernel="ours", baseline=100.0, spread=0.002, **changes):
    """One problem's rows: cuBLAS and the planner's pick."""

    def row(provider, kernel, time):
        problem = problem_of("sgemm", "nn", m, 64, 64)
        return Record.of(
            problem,
            Settings(),
            provider=provider,
            kernel=kernel,
            auto=provider == "gemm",
            status="passed",
            math="fp32",
            time_us=time,
            time_low_us=time * (1 - spread),
            time_high_us=time * (1 + spread),
            samples=20,
            tflops=problem.operations / time / 1e6,
            gbps=problem.bytes_moved / time / 1e3,
            speedup=baseline / time,
            gpu="Some GPU",
        )

    return [row("cublas", "cublas", baseline), replace(row("gemm", kernel, time), **changes)]


def save(path, problems):
    with Exports(
        Settings(), **{{".xml": "junit"}.get(path.suffix, path.suffix[1:]): path}
    ) as files:
        for records in problems:
            files.write(records)
    return path
