"""Chooses how to compute a problem: a pure function of the problem and a description of the GPU."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product

from gemm_cli.device.interface import Target
from gemm_cli.errors import UnsupportedError
from gemm_cli.kernels import catalogue, cost
from gemm_cli.kernels.entry import Entry
from gemm_cli.kernels.occupancy import concurrent_blocks
from gemm_cli.kernels.plan import Plan, Side, sides
from gemm_cli.problem import Problem

# Below this depth a plain fp32 sum has less error than splitting its inputs would add.
SHALLOWEST_EMULATION = 64
_LARGEST_CLUSTER = 8
_MOST_ITEMS = 2**31 - 2**16  # a grid's limit, less the stride of a persistent loop


def best_plan(problem: Problem, entry: Entry, target: Target, split_k: int | None = None) -> Plan:
    """The best way to use one kernel on a column-major problem, or UnsupportedError."""
    return min(
        plans(problem, entry, target, split_k), key=lambda plan: cost.microseconds(plan, target)
    )


def pick(
    problem: Problem, entries: Iterable[Entry], target: Target, split_k: int | None = None
) -> Plan:
    """The best plan over several kernels, or the first one's UnsupportedError."""
    best, refusals = [], []
    for entry in entries:
        try:
            best.append(best_plan(problem, entry, target, split_k))
        except UnsupportedError as error:
            refusals.append(error)
    if not best:
        raise (*refusals, UnsupportedError(f"no kernel computes {problem.kind} that way"))[0]
    return min(best, key=lambda plan: cost.microseconds(plan, target))


def plans(problem: Problem, entry: Entry, target: Target, split_k: int | None = None) -> list[Plan]:
    """Every sensible way to use one kernel."""
    if reason := catalogue.obstacle(entry, target):
        raise UnsupportedError(reason)
    if entry.math != problem.kind.math and problem.k < SHALLOWEST_EMULATION:
        raise UnsupportedError(
            f"{entry.math} is as accurate as fp32 only from k = {SHALLOWEST_EMULATION}"
        )
    found = [
        plan
        for layout in _layouts(problem, entry, target)
        for plan in _slicings(layout, target, split_k)
        if plan.items <= _MOST_ITEMS
    ]
    if not found:
        raise UnsupportedError("it would need over 2³¹ tiles")
    return found


def _layouts(problem: Problem, entry: Entry, target: Target) -> Iterator[Plan]:
    """Each way round, with each sensible preparation."""
    for swapped in (True, False):
        x, y = sides(problem)[:: -1 if swapped else 1]
        if entry.math == "fp16x3":
            layouts = [
                Plan(
                    problem,
                    entry,
                    swapped,
                    (x, y),
                    (splits_x, True),
                    fallback=_plain(problem, target),
                )
                for splits_x in (True, False)
                if splits_x or _can_split_in_registers(problem, x)
            ]
        else:
            layouts = [
                Plan(problem, entry, swapped, (x, y), packs) for packs in _packs(entry, x, y)
            ]
        for layout in layouts:
            yield layout
            for group in entry.groups:
                if (
                    x.rows > (group[0] - 1) * entry.tile.x
                    and y.rows > (group[1] - 1) * entry.tile.y
                ):
                    yield replace(layout, group=group)


def _packs(entry: Entry, x: Side, y: Side) -> list[tuple[bool, bool]]:
    """Whether to pack X and Y: as few as it can read, or as it reads fastest."""
    packed = entry.packed_form
    readable = [
        (packs_x, packs_y)
        for packs_x, packs_y in product((False, True), repeat=2)
        if entry.kernel(packed if packs_x else x.form, packed if packs_y else y.form)
    ]
    fewest = min(map(sum, readable))
    fastest = x.form[:2] != packed[:2], y.form[:2] != packed[:2]
    return [
        packs
        for packs in readable
        if sum(packs) == fewest or (packs == fastest and entry.family == "simt")
    ]


def _can_split_in_registers(problem: Problem, x: Side) -> bool:
    """The guard then speaks only after C is written. And TMA must reach the last run's start."""
    return problem.beta == 0 and x.form.alignment == 16 and not (x.k_major and problem.k % 4)


@lru_cache(maxsize=4)
def _plain(problem: Problem, target: Target) -> Plan:
    """The guard's fallback. Most calls launch it for nothing, so it is a single launch."""
    options = [
        plan
        for entry in catalogue.entries_of(problem.kind)
        if entry.math == problem.kind.math and not catalogue.obstacle(entry, target)
        for layout in _layouts(problem, entry, target)
        for plan in _slicings(layout, target, None)
        if not any(plan.prepared) and not plan.partial_bytes
    ]
    return min(options, key=lambda plan: cost.microseconds(plan, target))


def _slicings(plan: Plan, target: Target, split_k: int | None) -> Iterator[Plan]:
    wave = concurrent_blocks(plan.entry, target, plan.cluster)
    if split_k is not None:
        counts = {split_k}
    else:
        # Enough slices for one block on each multiprocessor, for a full wave, and half of those.
        fitting = (target.multiprocessors // plan.tiles, wave // plan.tiles)
        counts = {1, *fitting, *(count // 2 for count in fitting)}
        counts |= {count for count in (2, 3, 4, 6, 8) if count * plan.tiles <= 3 * wave}
    has_clusters = target.capability == 90 and not plan.entry.alternates
    # More slices than steps would only add empty ones.
    for slices in sorted({min(count, plan.steps) for count in counts if count > 0}):
        yield replace(plan, slices=slices)
        if 1 < slices <= _LARGEST_CLUSTER and has_clusters and plan.cluster == 1:
            yield replace(plan, slices=slices, in_cluster=True)

    # Where the last wave is half empty or worse, slicing only its tiles fills it.
    left_over = plan.tiles % wave
    if split_k is None and plan.tiles > wave and left_over:
        slices = min(wave // left_over, plan.steps // 4)
        if slices > 1:
            yield replace(plan, slices=slices, whole_tiles=plan.tiles - left_over)
