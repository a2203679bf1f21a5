"""Chooses how to compute a problem: a pure function of the problem and a description of the GPU."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from heapq import nsmallest
from itertools import chain, product
from operator import itemgetter

from gemm_cli.device.interface import Target
from gemm_cli.errors import UnsupportedError
from gemm_cli.kernels import catalogue, correction, cost
from gemm_cli.kernels.entry import Entry
from gemm_cli.kernels.occupancy import concurrent_blocks
from gemm_cli.kernels.plan import Plan, Side, sides
from gemm_cli.problem import Problem

# Below this depth a plain fp32 sum has less error than splitting its inputs would add.
SHALLOWEST_EMULATION = 64
_LARGEST_CLUSTER = 8
_FINALISTS = 8
_MOST_CORRECTED = 48
_MOST_ITEMS = 2**31 - 2**16  # a grid's limit, less the stride of a persistent loop


def pick(
    problem: Problem, entries: Iterable[Entry], target: Target, split_k: int | None = None
) -> Plan:
    """The best plan for a column-major problem, or the first kernel's UnsupportedError."""
    layouts, refusals = [], []
    for entry in entries:
        try:
            layouts += _layouts(problem, entry, target)
        except UnsupportedError as error:
            refusals.append(error)
    if not layouts:
        raise (*refusals, UnsupportedError(f"no kernel computes {problem.kind} that way"))[0]

    def priced(layout: Plan) -> list[tuple[float, Plan]]:
        slicings = _slicings(layout, target, split_k)
        return [(cost.microseconds(plan, target), plan) for plan in slicings]

    ranked = sorted(
        ((options, layout) for layout in layouts if (options := priced(layout))),
        key=lambda pair: min(price for price, _ in pair[0]),
    )
    if not ranked:
        raise UnsupportedError("it would need over 2³¹ tiles")
    # Groups multiply the plans to be priced by six, and seldom save a quarter of the time.
    grouped = [priced(group) for _, layout in ranked[:_FINALISTS] for group in _groupings(layout)]
    return best([*chain(*(options for options, _ in ranked), *grouped)], target)


def best(priced: Iterable[tuple[float, Plan]], target: Target) -> Plan:
    """The cheapest, once the prices of those that come near are corrected."""
    cheapest = nsmallest(_MOST_CORRECTED, priced, key=itemgetter(0))
    near = [(price, plan) for price, plan in cheapest if price <= correction.NEAR * cheapest[0][0]]
    return near[correction.corrected(near, target).argmin()][1]


def plans(problem: Problem, entry: Entry, target: Target, split_k: int | None = None) -> list[Plan]:
    """Every sensible way to use one kernel, or UnsupportedError."""
    return [
        plan
        for layout in _layouts(problem, entry, target)
        for grouped in (layout, *_groupings(layout))
        for plan in _slicings(grouped, target, split_k)
    ]


def _layouts(problem: Problem, entry: Entry, target: Target) -> list[Plan]:
    """Each way round, with each sensible preparation."""
    if reason := catalogue.obstacle(entry, target):
        raise UnsupportedError(reason)
    if entry.math != problem.kind.math and problem.k < SHALLOWEST_EMULATION:
        raise UnsupportedError(
            f"{entry.math} is as accurate as fp32 only from k = {SHALLOWEST_EMULATION}"
        )
    found = []
    fallback = _plain(problem, target) if entry.math == "fp16x3" else None
    for swapped in (True, False):
        x, y = sides(problem)[:: -1 if swapped else 1]
        found += [
            Plan(problem, entry, swapped, (x, y), prepared, fallback=fallback)
            for prepared in (_splits(problem, x) if fallback else _packs(entry, x, y))
        ]
    return found


def _groupings(layout: Plan) -> list[Plan]:
    along_x, along_y = layout.tile_counts
    return [
        replace(layout, group=(x, y))
        for x, y in layout.entry.groups
        if x <= along_x and y <= along_y
    ]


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
    # Transposing bytes in registers is slow, so a pass that runs anyway may take X too.
    may_gain = not packed.k_major or (fewest > 0 and x.element_size == 1)
    return [packs for packs in readable if sum(packs) == fewest or (packs == fastest and may_gain)]


def _splits(problem: Problem, x: Side) -> list[tuple[bool, bool]]:
    """Whether X and Y go through the split pass.

    If X does not, the guard speaks only after C is written, and TMA must reach its last run.
    """
    reads_x = problem.beta == 0 and x.form.alignment == 16 and not (x.k_major and problem.k % 4)
    return [(True, True), (False, True)] if reads_x else [(True, True)]


@lru_cache(maxsize=4)
def _plain(problem: Problem, target: Target) -> Plan:
    """The guard's fallback. Most calls launch it for nothing, so it is a single launch."""
    options = [
        plan
        for entry in catalogue.entries_of(problem.kind)
        if entry.math == problem.kind.math and not catalogue.obstacle(entry, target)
        for layout in _layouts(problem, entry, target)
        if not any(layout.prepared)
        for plan in _slicings(layout, target, None)
        if not plan.partial_bytes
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
        if plan.cluster == 1:
            counts |= {count for count in (2, 3, 4, 6, 8) if count * plan.tiles <= 3 * wave}
    has_clusters = target.capability == 90 and not plan.entry.alternates
    # More slices than steps would only add empty ones.
    for slices in sorted({min(count, plan.steps) for count in counts if count > 0}):
        if plan.tiles * slices > _MOST_ITEMS:
            return
        yield replace(plan, slices=slices)
        if 1 < slices <= _LARGEST_CLUSTER and has_clusters and plan.cluster == 1:
            yield replace(plan, slices=slices, in_cluster=True)

    # Where the last wave is half empty or worse, slicing only its tiles fills it.
    left_over = plan.tiles % wave
    if split_k is None and plan.tiles > wave and left_over:
        slices = min(wave // left_over, plan.steps // 4)
        if slices > 1:
            yield replace(plan, slices=slices, whole_tiles=plan.tiles - left_over)
