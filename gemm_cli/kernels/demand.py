"""What a plan asks of each part of the GPU."""

import math
from typing import NamedTuple

from gemm_cli.device.interface import H200, Target
from gemm_cli.kernels import placement
from gemm_cli.kernels.occupancy import blocks_per_multiprocessor, usable_multiprocessors
from gemm_cli.kernels.parameters import divide_up
from gemm_cli.kernels.plan import LINE_BYTES, Plan

_HALF_MERGED = 8  # where a wave wants this many tiles of an operand, half its requests merge


class Demand(NamedTuple):
    """Bytes of device memory are scaled to an H200's bandwidth, and those of L2 to its size."""

    # Of the busiest multiprocessor: in all, and one after another in each of its resident blocks.
    steps: float
    tiles: float
    serial_steps: float
    serial_tiles: float
    stages: float
    alternates: float
    # Of one step.
    multiplies: float
    tile_bytes: float
    loaded_bytes: float  # without the rows that lie outside the operands
    requested_bytes: float  # those that it asks for itself, where a group shares the rest
    outside_bytes: float  # those that it asks for outside the operands: TMA is slow to zero them
    edge_bytes: float  # the same for the block with the most, where all wait for it
    narrow_bytes: float  # those that cannot move 16 at a time
    register_bytes: float  # those that reach wgmma through registers
    transposed_bytes: float  # other ones, if the loop reads the other major faster
    short_lines: float  # of an operand that is not k-major and has under 128 bytes of rows
    # Of one tile, by the way its sums leave and what is done to them.
    sums: float
    boxed_bytes: float
    lined_sums: float
    direct_sums: float
    scattered_sums: float  # direct ones, where a warp's store touches twice the columns
    patched_sums: float
    misaligned_sums: float
    cluster_sums: float
    reread_sums: float
    activated_sums: float
    # Of the whole plan.
    busy: float  # the part of the multiprocessors that have work
    l2_bytes: float  # those that no neighbouring multiprocessor asks for at the same time
    unshared_bytes: float  # the same, by the tiles that consecutive blocks are given
    straddling_bytes: float  # read from L2 in rows that do not start on a cache line
    read_bytes: float
    written_bytes: float
    prepared_bytes: float
    misaligned_prepared_bytes: float
    partial_bytes: float
    reduced_slices: float
    cluster_slices: float
    is_grouped: float
    group_size: float
    prepares: float
    reduces: float
    is_guarded: float


def demand(plan: Plan, target: Target) -> Demand:
    problem, entry, tile = plan.problem, plan.entry, plan.entry.tile
    resident = blocks_per_multiprocessor(entry, target)
    multiprocessors = usable_multiprocessors(target, plan.cluster)
    whole = plan.whole_tiles / multiprocessors
    others = divide_up(plan.items - plan.whole_tiles, multiprocessors)
    serial = divide_up(others, resident)
    slice_steps, at_once = divide_up(plan.steps, plan.slices), entry.steps_at_once

    size = problem.kind.input.size
    row_bytes = tile.depth * size
    x, y = plan.operands
    along_x, along_y = plan.tile_counts
    rows = x.rows / along_x, y.rows / along_y
    requested = rows[0] / plan.group[1], rows[1] / plan.group[0]
    shares = tile.x / plan.group[1], tile.y / plan.group[0]
    spare = along_x * tile.x - x.rows, along_y * tile.y - y.rows
    inside_k = problem.k / (plan.steps * tile.depth)
    sides = ((x, tile.x * row_bytes), (y, tile.y * row_bytes))
    area, sums = tile.x * tile.y, rows[0] * rows[1]
    # Where only the last wave is sliced, the tiles before it decide the way out.
    is_final = bool(plan.slices == 1 or plan.whole_tiles or plan.in_cluster)
    way = _way_out(plan, is_final)
    is_misaligned = is_final and problem.ldc * problem.kind.scalar.size % 16 != 0

    memory_scale = H200.bandwidth / target.bandwidth * problem.batch
    prepared = [side for side, is_so in zip(plan.sources, plan.prepared, strict=True) if is_so]
    line = problem.k * size * memory_scale
    prepared_bytes = sum(side.rows for side in prepared) * line
    cached = min(prepared_bytes, target.l2_bytes / 4)
    output = problem.m * problem.n * problem.kind.output.size * memory_scale
    l2_line = plan.tiles * problem.k * size * H200.multiprocessors / target.multiprocessors
    l2_bytes = ((x, requested[0] * l2_line), (y, requested[1] * l2_line))
    # How many different tiles of each operand a wave wants. The fewer, the more requests merge.
    layers, side_of_wave = plan.items / (along_x * along_y), math.sqrt(multiprocessors)
    wanted = [
        min(own * layers, max(side_of_wave, multiprocessors / other))
        for own, other in ((along_x, along_y), (along_y, along_x))
    ]
    return Demand(
        steps=whole * plan.steps + others * slice_steps,
        tiles=whole + others,
        serial_steps=whole / resident * plan.steps / at_once
        + serial * divide_up(slice_steps, at_once),
        serial_tiles=whole / resident + serial,
        stages=(entry.stages - 1) / at_once,
        alternates=entry.alternates,
        multiplies=area * tile.depth,
        tile_bytes=(tile.x + tile.y) * row_bytes,
        loaded_bytes=sum(rows) * row_bytes,
        requested_bytes=sum(requested) * row_bytes,
        outside_bytes=(sum(shares) - sum(requested) * inside_k) * row_bytes,
        edge_bytes=sum(map(min, shares, spare, strict=True)) * row_bytes / (whole + others),
        narrow_bytes=sum(count for side, count in sides if side.form.alignment < 16),
        register_bytes=plan.through_registers * tile.x * row_bytes,
        transposed_bytes=sum(
            count
            for side, count in sides[plan.through_registers :]
            if side.k_major != entry.packed_form.k_major
        ),
        short_lines=sum(
            tile.depth / sharers
            for side, sharers in zip((y, x), plan.group, strict=True)
            if not side.k_major and side.rows * size < LINE_BYTES
        ),
        sums=area,
        boxed_bytes=(way == "boxes") * area * problem.kind.output.size,
        lined_sums=(way == "lines") * area,
        scattered_sums=(way == "direct" and plan.swapped) * sums,
        direct_sums=(way == "direct") * sums,
        patched_sums=(way == "patches") * sums,
        misaligned_sums=(is_misaligned and way == "patches") * sums,
        cluster_sums=plan.in_cluster * area,
        reread_sums=(is_final and problem.beta != 0) * sums / plan.cluster**plan.in_cluster,
        activated_sums=(is_final and problem.epilogue not in ("none", "relu")) * sums,
        busy=min(1, plan.items / target.multiprocessors),
        l2_bytes=sum(
            count * tiles / (tiles + _HALF_MERGED)
            for (_, count), tiles in zip(l2_bytes, wanted, strict=True)
        ),
        unshared_bytes=sum(
            count / sharers
            for (_, count), sharers in zip(l2_bytes, placement.sharers(plan, target), strict=True)
        ),
        straddling_bytes=sum(count for side, count in l2_bytes if side.leading * size % LINE_BYTES),
        read_bytes=(x.rows + y.rows) * line - cached + (output if problem.beta else 0),
        written_bytes=output,
        prepared_bytes=prepared_bytes,
        misaligned_prepared_bytes=sum(s.rows for s in prepared if s.form.alignment < 16) * line,
        partial_bytes=plan.partial_bytes * sums / area,
        reduced_slices=plan.slices if plan.partial_bytes else 0,
        cluster_slices=plan.slices if plan.in_cluster else 0,
        is_grouped=plan.group != (1, 1),
        group_size=math.prod(plan.group),
        prepares=bool(prepared),
        reduces=bool(plan.partial_bytes),
        is_guarded=plan.splits,
    )


def _way_out(plan: Plan, is_final: bool) -> str:
    """As the writers of kernels_cu/wgmma choose it."""
    problem = plan.problem
    if plan.entry.family != "wgmma":
        return "patches"
    if is_final and plan.stores_boxes:
        return "boxes"
    if plan.entry.tile.y < 64:
        return "direct"
    only_scales = not (problem.beta or problem.bias) and problem.epilogue == "none"
    has_lines = plan.swapped and only_scales and problem.kind.scalar.size < 8
    return "lines" if has_lines and is_final and not plan.in_cluster else "patches"
