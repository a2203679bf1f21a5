"""A sweep split into shares of equal cost. Every machine works out the same split by itself."""

import heapq
from collections.abc import Sequence

from gemm_cli.errors import InputError
from gemm_cli.problem import Problem
from gemm_cli.workloads.tasks import Task

# A rough model of a Hopper GPU. Only the ratios matter.
_FIXED_SECONDS = 0.1
_LAUNCHES = 50  # to verify and time one problem, over all its rows
_REFERENCES = 3  # FP64 products, one for each pass of the verifier
_BYTES_PER_SECOND = 3e12
_FP64_OPERATIONS_PER_SECOND = 5e13
_TIMES_FP64_SPEED = {"fp64": 1, "fp32": 1, "int8": 3, "tf32": 7, "fp16": 14, "bf16": 14, "fp8": 25}


def cost(problem: Problem) -> float:
    """About how many seconds the problem takes to verify and time."""
    reference = problem.operations / _FP64_OPERATIONS_PER_SECOND
    arithmetic = reference / _TIMES_FP64_SPEED[problem.kind.math]
    launch = arithmetic + problem.bytes_moved / _BYTES_PER_SECOND
    return _FIXED_SECONDS + _REFERENCES * reference + _LAUNCHES * launch


def share(tasks: Sequence[Task], index: int, shards: int) -> list[Task]:
    """Share `index`, from 1, in the sweep's order. The dearest task left goes to the lightest."""
    if index > len(tasks):
        raise InputError(
            f"--shard {index}/{shards} is empty: use at most {len(tasks)}, the number of problems"
        )
    costs = [cost(task.problem) for task in tasks]
    loads = [(0.0, shard) for shard in range(1, min(shards, len(tasks)) + 1)]
    chosen = []
    for position in sorted(range(len(tasks)), key=lambda position: -costs[position]):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + costs[position], shard))
        if shard == index:
            chosen.append(position)
    return [tasks[position] for position in sorted(chosen)]
