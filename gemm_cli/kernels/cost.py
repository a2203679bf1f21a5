"""How long a plan will take: its demands, times what a unit of each costs.

The arithmetic also works on arrays, which is how tests/benchmarks/calibrate.py fits the prices.
"""

from gemm_cli.device.interface import Target
from gemm_cli.kernels.demand import Demand, demand
from gemm_cli.kernels.plan import Plan
from gemm_cli.kernels.prices import Family, Loop, Own, Passes, prices_of


def microseconds(plan: Plan, target: Target) -> float:
    return price(demand(plan, target), *prices_of(plan.entry))


def price(of: Demand, own: Own, loop: Loop, family: Family, passes: Passes) -> float:
    def slowest(overlap: float, *times: float) -> float:
        """Parts that work side by side hide one another, but never wholly."""
        return sum(time**overlap for time in times) ** (1 / overlap)  # type: ignore[no-any-return]

    step = slowest(4, of.multiplies * loop.multiply, of.tile_bytes * loop.byte)
    step += of.narrow_bytes * loop.narrow_byte + of.transposed_bytes * loop.transposed_byte
    step = (step + of.register_bytes * loop.register_byte) * own.step
    step *= 1 + (of.group_size - 1) / of.stages * family.lockstep
    store = of.sums * family.sum + of.boxed_bytes * family.boxed_byte
    store += of.lined_sums * family.lined_sum + of.direct_sums * family.direct_sum
    store += of.scattered_sums * family.scattered_sum
    store += of.patched_sums * family.patched_sum + of.misaligned_sums * family.misaligned_sum
    store += of.reread_sums * family.reread_sum
    store += of.cluster_sums * (family.cluster_sum + of.cluster_slices * family.cluster_slice_sum)
    store *= own.store
    activation = of.activated_sums * family.activated_sum * own.store
    alone = (step * loop.alone + loop.step + of.register_bytes * loop.register_latency) * own.alone
    # Where consumers alternate, all tiles but the last are finished behind the next, though
    # more slowly, by one consumer.
    hidden = of.alternates * (of.tiles - 1)
    finish = store + activation * family.lone_activation**of.alternates
    multiprocessor = of.busy**family.clock * slowest(
        family.turns,
        of.steps * step + (of.tiles - hidden) * finish,
        of.serial_steps * alone + (of.serial_tiles - hidden) * (finish + family.tile),
        of.alternates * (of.steps * step + of.tiles * (finish + store * family.lone_store)) / 2,
    )
    zeroing = of.outside_bytes * family.outside_byte + of.edge_bytes * family.edge_byte
    memory = slowest(
        family.queues,
        of.serial_steps * family.latency / of.stages * of.busy**family.congestion,
        of.steps * (of.loaded_bytes * family.loaded_byte + zeroing),
        of.steps
        * (of.requested_bytes * family.requested_byte + of.short_lines * family.short_line),
        of.l2_bytes * family.l2_byte
        + of.unshared_bytes * family.unshared_byte
        + of.straddling_bytes * family.straddling_byte,
        of.read_bytes * family.read_byte + of.written_bytes * family.written_byte,
    )
    memory *= family.large_cluster ** (of.cluster_slices > 2)
    intake = of.read_bytes / of.busy * loop.intake_byte
    start = family.launch * own.launch + of.is_guarded * passes.guard
    start += of.is_grouped * (family.group + of.group_size * family.group_block)
    start += (of.cluster_slices > 0) * family.cluster + of.cluster_slices * family.cluster_slice
    before = of.prepares * passes.prepare + of.prepared_bytes * passes.prepared_byte
    before += of.misaligned_prepared_bytes * passes.misaligned_byte
    after = of.reduces * passes.reduce + of.partial_bytes * passes.partial_byte
    after += of.reduced_slices * passes.slice
    return start + before + slowest(family.overlap, multiprocessor, memory, intake) + after
