"""A whole run: problems to the runner, and each problem's rows to the files and the terminal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gemm_cli.results.exports import Exports
from gemm_cli.results.record import Record
from gemm_cli.runner import Runner, conclude
from gemm_cli.settings import Settings
from gemm_cli.workloads.tasks import Task


def run(tasks: Sequence[Task], settings: Settings, exports: Exports, wide: bool = False) -> int:
    """Returns the exit status, which counts the rows of a resumed file too."""
    finished = list(exports.earlier)
    remaining = _remaining(tasks, exports)
    with exports, Runner(settings) as runner:
        from gemm_cli.render.display import Display  # rich loads while the worker starts

        runner.check(task.problem for task in remaining)
        display = Display(tasks, remaining, settings, wide, exports.uses_standard_output)
        try:
            for task in remaining:
                with display.working_on(task):
                    records = labelled(runner.measure(task.problem), task)
                exports.write(records)
                finished.append(records)
                display.add(records)
        except (KeyboardInterrupt, BrokenPipeError) as stop:
            if finished and exports.resumable:
                stop.add_note(f"{len(finished)} of {len(tasks)} problems are saved: add --resume.")
            raise
        finally:
            display.close(finished)
    status, reason = conclude((record for records in finished for record in records), settings)
    display.conclude(finished, reason)
    return status


def _remaining(tasks: Sequence[Task], exports: Exports) -> list[Task]:
    """Where a problem is listed twice, it is the later listing that remains."""
    left = Counter(exports.remaining(task.problem for task in tasks))
    remaining = []
    for task in reversed(tasks):
        if left[task.problem] > 0:
            left[task.problem] -= 1
            remaining.append(task)
    return remaining[::-1]


def labelled(records: list[Record], task: Task) -> list[Record]:
    return [replace(record, problem_class=task.label) for record in records]
