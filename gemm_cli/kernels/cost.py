"""How long a plan will take: what it asks of each part of the GPU, times what a unit costs.

The arithmetic also works on arrays, which is how tests/benchmarks/calibrate.py fits the prices.
"""

from typing import NamedTuple

from gemm_cli.device.interface import H200, Target
from gemm_cli.kernels.occupancy import blocks_per_multiprocessor, usable_multiprocessors
from gemm_cli.kernels.parameters import divide_up
from gemm_cli.kernels.plan import Plan
from gemm_cli.kernels.prices import FAMILIES, LOOPS, PASSES, Family, Loop, Passes


class Demand(NamedTuple):
    """Bytes of device memory are scaled to an H200's bandwidth, and those of L2 to its size."""

    # Of the busiest multiprocessor: in all, and one after another in each of its resident blocks.
    steps: float
    tiles: float
    serial_steps: float
    serial_tiles: float
    stages: float
    # Of one step.
    multiplies: float
    tile_bytes: float
    loaded_bytes: float  # without the rows that lie outside the operands
    narrow_bytes: float  # those that cannot move 16 at a time
    register_bytes: float  # those that reach wgmma through registers
    transposed_bytes: float  # those that are not k-major
    # Of one tile, by the way its sums leave.
    sums: float
    boxed_bytes: float
    patched_sums: float
    misaligned_sums: float
    cluster_sums: float
    # Of the whole plan.
    l2_bytes: float
    read_bytes: float
    written_bytes: float
    prepared_bytes: float
    misaligned_prepared_bytes: float
    partial_bytes: float
    reduced_slices: float
    cluster_slices: float
    is_paired: float
    prepares: float
    reduces: float
    is_guarded: float


def microseconds(plan: Plan, target: Target) -> float:
    family, math = plan.entry.family, plan.entry.math
    return price(demand(plan, target), LOOPS[family, math], FAMILIES[family], PASSES)


def price(of: Demand, loop: Loop, family: Family, passes: Passes) -> float:
    def slowest(*times: float) -> float:
        """Parts that work side by side hide one another, but never wholly."""
        total = sum(time**family.overlap for time in times)
        return total ** (1 / family.overlap)  # type: ignore[no-any-return]

    multiplying = of.multiplies * loop.multiply
    step = slowest(multiplying, of.tile_bytes * loop.byte) + of.narrow_bytes * loop.narrow_byte
    step += of.register_bytes * loop.register_byte + of.transposed_bytes * loop.transposed_byte
    store = of.sums * family.sum + of.boxed_bytes * family.boxed_byte
    store += of.patched_sums * family.patched_sum + of.misaligned_sums * family.misaligned_sum
    store += of.cluster_sums * family.cluster_sum
    alone = step * loop.alone + loop.step + of.register_bytes * loop.register_latency
    memory = of.read_bytes * family.read_byte + of.written_bytes * family.written_byte
    main_loop = slowest(
        of.steps * step + of.tiles * store,
        of.serial_steps * alone + of.serial_tiles * (store + family.tile),
        of.serial_steps * family.latency / of.stages,
        of.steps * of.loaded_bytes * family.loaded_byte,
        of.l2_bytes * family.l2_byte,
        memory,
    )
    start = family.launch + of.is_paired * family.pair + of.cluster_slices * family.cluster_slice
    start += (of.cluster_slices > 0) * family.cluster + of.is_guarded * passes.guard
    before = of.prepares * passes.prepare + of.prepared_bytes * passes.prepared_byte
    before += of.misaligned_prepared_bytes * passes.misaligned_byte
    after = of.reduces * passes.reduce + of.partial_bytes * passes.partial_byte
    return start + before + main_loop + after + of.reduced_slices * passes.slice


def demand(plan: Plan, target: Target) -> Demand:
    problem, entry, tile = plan.problem, plan.entry, plan.entry.tile
    multiprocessors = usable_multiprocessors(target, plan.cluster)
    resident = blocks_per_multiprocessor(entry, target)
    whole = plan.whole_tiles / multiprocessors
    others = divide_up(plan.items - plan.whole_tiles, multiprocessors)
    serial = divide_up(others, resident)
    slice_steps = divide_up(plan.steps, plan.slices)

    size = problem.kind.input.size
    row_bytes = tile.depth * size
    x, y = plan.operands
    along_x, along_y = plan.tile_counts
    rows = x.rows / along_x, y.rows / along_y
    sides = ((x, tile.x * row_bytes), (y, tile.y * row_bytes))
    sums = rows[0] * rows[1]
    # Where only the last wave is sliced, the tiles before it decide the way out.
    is_direct = plan.slices == 1 or plan.whole_tiles or plan.in_cluster
    boxed = bool(is_direct and plan.stores_boxes)
    misaligned = is_direct and problem.ldc * problem.kind.scalar.size % 16 != 0

    memory_scale = H200.bandwidth / target.bandwidth * problem.batch
    prepared = [side for side, is_so in zip(plan.sources, plan.prepared, strict=True) if is_so]
    line = problem.k * size * memory_scale
    prepared_bytes = sum(side.rows for side in prepared) * line
    cached = min(prepared_bytes, target.l2_bytes / 4)
    output = problem.m * problem.n * problem.kind.output.size * memory_scale
    l2_rows = (rows[0] + rows[1] / (1 + plan.paired)) * plan.tiles
    return Demand(
        steps=whole * plan.steps + others * slice_steps,
        tiles=whole + others,
        serial_steps=whole / resident * plan.steps + serial * slice_steps,
        serial_tiles=whole / resident + serial,
        stages=entry.stages - 1,
        multiplies=tile.x * tile.y * tile.depth,
        tile_bytes=(tile.x + tile.y) * row_bytes,
        loaded_bytes=sum(rows) * row_bytes,
        narrow_bytes=sum(count for side, count in sides if side.form.alignment < 16),
        register_bytes=plan.through_registers * tile.x * row_bytes,
        transposed_bytes=sum(count for side, count in sides if not side.k_major),
        sums=tile.x * tile.y,
        boxed_bytes=boxed * tile.x * tile.y * problem.kind.output.size,
        patched_sums=(not boxed) * sums,
        misaligned_sums=misaligned * sums,
        cluster_sums=plan.in_cluster * tile.x * tile.y,
        l2_bytes=l2_rows * problem.k * size * H200.multiprocessors / target.multiprocessors,
        read_bytes=(x.rows + y.rows) * line - cached + (output if problem.beta else 0),
        written_bytes=output,
        prepared_bytes=prepared_bytes,
        misaligned_prepared_bytes=sum(s.rows for s in prepared if s.form.alignment < 16) * line,
        partial_bytes=plan.partial_bytes * sums / (tile.x * tile.y),
        reduced_slices=plan.slices if plan.partial_bytes else 0,
        cluster_slices=plan.slices if plan.in_cluster else 0,
        is_paired=plan.paired,
        prepares=bool(prepared),
        reduces=bool(plan.partial_bytes),
        is_guarded=plan.splits,
    )
