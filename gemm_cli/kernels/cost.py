"""How long a plan will take."""

from gemm_cli.device.interface import Target
from gemm_cli.kernels.occupancy import blocks_per_multiprocessor
from gemm_cli.kernels.parameters import divide_up
from gemm_cli.kernels.plan import Plan

_PEAK = {"fp32": 128, "fp64": 128, "fp16": 2048, "bf16": 2048, "int8": 4096, "fp8": 4096}
_PEAK |= {"tf32": 1024, "fp16x3": 683, "tf32x3": 341}
_SIMT = {"fp32": 128, "fp64": 64, "fp16": 256, "int8": 256}


def microseconds(plan: Plan, target: Target) -> float:
    entry, tile, problem = plan.entry, plan.entry.tile, plan.problem
    rate = float((_SIMT if entry.family == "simt" else _PEAK)[entry.math])
    if entry.family == "mma" and entry.math != "fp64":
        rate *= 0.55
    size = problem.kind.input.size
    step = tile.x * tile.y * tile.depth / rate
    step = max(step, (tile.x + tile.y / (1 + plan.paired)) * tile.depth * size / 40) + step * 0.01
    usable = target.multiprocessors * (0.9 if plan.cluster > 2 else 1)
    waves = divide_up(plan.items - plan.whole_tiles, max(1, int(usable)))
    store = tile.x * tile.y / (16 if plan.stores_boxes else 8) + 300
    cycles = waves * (divide_up(plan.steps, plan.slices) * step + store)
    cycles += plan.whole_tiles / usable * (plan.steps * step + store)
    cycles /= min(1, 0.5 + blocks_per_multiprocessor(entry, target))
    bandwidth = target.bandwidth * 0.88e-6
    time = 4.5 + max(cycles / 1700, problem.bytes_moved / bandwidth) + plan.in_cluster
    if any(plan.prepared):
        rows = sum(side.rows * each for side, each in zip(plan.sources, plan.prepared, strict=True))
        time += 2 + 2 * rows * problem.k * problem.batch * size / bandwidth
    if plan.partial_bytes:
        time += 2 + 2 * plan.partial_bytes / 4e6
    return time + 2 * plan.splits
