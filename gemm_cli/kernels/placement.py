"""Which tiles are computed side by side. That decides the speed, and never the result.

As measured on an H200: consecutive blocks of a launch without clusters go to one group of about
16 multiprocessors, which reads a line from L2 once if several of them ask for it at the same time.
Consecutive clusters go to different groups.
"""

import math

from gemm_cli.device.interface import Target
from gemm_cli.kernels.occupancy import concurrent_blocks
from gemm_cli.kernels.parameters import divide_up
from gemm_cli.kernels.plan import Plan

NEIGHBOURS = 16


def goes_by_slice(plan: Plan) -> bool:
    """Whether consecutive blocks take the same slice of different tiles, and so share operands."""
    return plan.slices > 1 and plan.cluster == 1


def band_height(plan: Plan, target: Target) -> int:
    """In groups along X. Blocks read least where the part of D that they cover is square."""
    tile, (group_x, group_y) = plan.entry.tile, plan.group
    along_x, along_y = plan.tile_counts[0] // group_x, plan.tile_counts[1] // group_y
    if plan.cluster == 1 and plan.tiles <= target.multiprocessors:
        return min(along_x, math.isqrt(NEIGHBOURS))  # memory is read once in any order
    wave = concurrent_blocks(plan.entry, target) / (group_x * group_y)
    height = max(math.sqrt(wave * tile.y * group_y / (tile.x * group_x)), wave / along_y)
    return divide_up(along_x, max(1, round(along_x / height)))


def sharers(plan: Plan, target: Target) -> tuple[float, float]:
    """About how many neighbours ask for the same tile of X, and of Y."""
    if plan.cluster > 1:
        return 1, 1
    height = min(band_height(plan, target), NEIGHBOURS)
    return min(plan.tile_counts[1], NEIGHBOURS / height), height
