"""From a plan and addresses to the short list of launches that carries it out."""

import math
from ctypes import Structure, c_int, c_void_p

from gemm_cli.device.interface import Argument, Launch, Target, TensorMap
from gemm_cli.kernels import parameters, placement, support
from gemm_cli.kernels.occupancy import concurrent_blocks
from gemm_cli.kernels.parameters import Condition, divide_up, divisor, round_up
from gemm_cli.kernels.plan import Plan, Side
from gemm_cli.kernels.wgmma import ROW_BYTES, STRIP_ROWS
from gemm_cli.problem import EPILOGUES
from gemm_cli.providers.interface import Operands


def launches(plan: Plan, operands: Operands, target: Target, flag: int) -> list[Launch]:
    """`flag` is the address of the word that says whether emulated arithmetic fell back."""
    if plan.fallback is None:
        return _Builder(plan, operands, target, flag, Condition.ALWAYS).launches()
    return [
        *_Builder(plan, operands, target, flag, Condition.UNLESS_FALLEN_BACK).launches(),
        *_Builder(plan.fallback, operands, target, flag, Condition.IF_FALLEN_BACK).launches(),
    ]


class _Builder:
    def __init__(
        self, plan: Plan, operands: Operands, target: Target, flag: int, condition: Condition
    ) -> None:
        self.plan, self.target, self.flag, self.condition = plan, target, flag, condition
        self.operands = operands
        self.problem = operands.problem
        self.given = (operands.b, operands.a) if plan.swapped else (operands.a, operands.b)
        self.addresses = [
            operands.workspace + offset if prepared else given
            for given, offset, prepared in zip(
                self.given, plan.workspace, plan.prepared, strict=False
            )
        ]
        self.can_overlap = target.capability >= 90

    def launches(self) -> list[Launch]:
        plan = self.plan
        before = [self.split() if plan.splits else self.pack()] if any(plan.prepared) else []
        after = [self.reduction()] if plan.partial_bytes else []
        return [*before, self.main_loop(), *after]

    def pack(self) -> Launch:
        element = self.problem.kind.input
        sources, tiles = self.sources(support.PACK_ROW_BYTES // element.size, support.PACK_DEPTH)
        return Launch(support.pack(element), (tiles,), (support.THREADS,), (sources,))

    def split(self) -> Launch:
        sources, _ = self.sources(support.SPLIT_TILE, support.SPLIT_TILE)
        result = self.split_operands()
        arguments = sources, result, c_void_p(self.flag)
        return Launch(support.SPLIT, (result.blocks,), (support.THREADS,), arguments)

    def main_loop(self) -> Launch:
        plan, entry = self.plan, self.plan.entry
        kernel = entry.kernel(*(side.form for side in plan.operands))
        assert kernel is not None, "the planner prepares what a kernel cannot read"
        blocks = plan.items
        arguments: tuple[Argument, ...] = (self.parameters(is_main_loop=True),)
        is_fallback = self.condition == Condition.IF_FALLEN_BACK
        if (entry.family == "wgmma" or is_fallback) and not plan.in_cluster:
            blocks = _equal_waves(blocks, concurrent_blocks(entry, self.target, plan.cluster), plan)
        if entry.family == "wgmma":
            split = self.split_operands() if plan.splits else parameters.SplitOperands()
            arguments = (*self.tensor_maps(), *arguments, split, c_int(plan.stores_boxes))
        follows = any(plan.prepared) or is_fallback
        return Launch(
            kernel,
            (blocks,),
            (entry.threads,),
            arguments,
            entry.shared_bytes,
            plan.cluster,
            overlaps=follows and self.can_overlap,
        )

    def reduction(self) -> Launch:
        plan, tile = self.plan, self.plan.entry.tile
        vectors = tile.x * tile.y * self.problem.kind.scalar.size // 16
        # Lanes team up until the GPU is full or each has only one round of loads left.
        team = 1
        full = self.target.multiprocessors * 1024
        while team < 16 and 8 * team < plan.slices and vectors * plan.sliced_tiles * team < full:
            team *= 2
        blocks_per_tile = divide_up(vectors * team, support.THREADS)
        height = tile.y if plan.swapped else tile.x
        return Launch(
            support.reduce(self.problem.kind.output),
            (blocks_per_tile * plan.sliced_tiles,),
            (support.THREADS,),
            (self.parameters(), divisor(blocks_per_tile), divisor(height), c_int(team)),
            overlaps=self.can_overlap,
        )

    def parameters(self, is_main_loop: bool = False) -> Structure:
        plan, problem = self.plan, self.problem
        scalar = problem.kind.scalar
        number = int if scalar.is_integer else float
        # The guarded main loop is the one that decides, so it always starts.
        condition = Condition.ALWAYS if is_main_loop and plan.splits else self.condition
        return parameters.PARAMETERS[scalar](
            *map(_operand, plan.operands, self.addresses, strict=True),
            parameters.Output(
                self.operands.c, problem.ldc, problem.c.batch_stride, problem.m, problem.n
            ),
            self.operands.workspace + plan.workspace.partials,
            self.flag,
            parameters.EPILOGUE[scalar](
                self.operands.bias if problem.bias else 0,
                number(problem.alpha),
                number(problem.beta),
                EPILOGUES.index(problem.epilogue),
            ),
            self.schedule(),
            problem.k,
            plan.swapped,
            condition,
        )

    def schedule(self) -> Structure:
        plan, tile = self.plan, self.plan.entry.tile
        group_x, group_y = plan.group
        along_x, along_y = plan.tile_counts[0] // group_x, plan.tile_counts[1] // group_y
        band_height = placement.band_height(plan, self.target)
        by_slice = placement.goes_by_slice(plan)
        last_band = (along_x - 1) // band_height
        return parameters.Schedule(
            items=plan.items,
            whole_tiles=plan.tiles - plan.sliced_tiles,
            slices=divisor(plan.slices),
            goes_by_slice=by_slice,
            period=divisor(plan.sliced_tiles if by_slice else plan.slices),
            steps=plan.steps,
            steps_per_slice=plan.steps // plan.slices,
            cluster_slices=plan.slices if plan.in_cluster else 1,
            group=parameters.group(*plan.group),
            tile_x=tile.x,
            tile_y=tile.y,
            groups_y=along_y,
            groups_per_batch=divisor(along_x * along_y),
            groups_per_band=divisor(band_height * along_y),
            band_height=divisor(band_height),
            last_band_height=divisor(along_x - last_band * band_height),
            last_band=last_band,
        )

    def tensor_maps(self) -> tuple[TensorMap, TensorMap, TensorMap]:
        plan, problem, tile = self.plan, self.problem, self.plan.entry.tile

        def describe(side: Side, address: int, box: tuple[int, int], rounds: bool) -> TensorMap:
            size = side.element_size
            inner, outer = (side.k, side.rows) if side.k_major else (side.rows, side.k)
            strides = (side.leading * size, (side.batch_stride or side.leading * outer) * size)
            return TensorMap(address, size, (inner, outer, problem.batch), strides, box, rounds)

        def of_input(side: Side, address: int, rows: int, sharers: int) -> TensorMap:
            depth = ROW_BYTES // side.element_size
            width, lines = (depth, rows) if side.k_major else (min(rows, depth), depth)
            return describe(side, address, (width, lines // sharers), plan.entry.math == "tf32")

        x, y = map(of_input, plan.operands, self.addresses, tile[:2], plan.group[::-1], strict=True)
        if not plan.stores_boxes:
            return x, y, x
        # C is described like an operand whose k is Y's rows.
        x_rows, y_rows = (side.rows for side in plan.sources)
        size = problem.kind.output.size
        c = Side(x_rows, y_rows, plan.swapped, problem.ldc, problem.c.batch_stride, size)
        lines = STRIP_ROWS if plan.swapped else math.gcd(tile.y, ROW_BYTES // size)
        return x, y, describe(c, self.operands.c, (ROW_BYTES // size, lines), rounds=False)

    def sources(self, tile_rows: int, tile_depth: int) -> tuple[Structure, int]:
        """What a preparing pass reads, and how many tiles that makes."""
        plan, problem = self.plan, self.problem
        described = []
        for index, side in enumerate(plan.sources):
            if not plan.entry.packed_form.k_major:
                # The pack kernel lays k along memory, so it is told that the rows are k.
                side = side._replace(rows=side.k, k=side.rows, k_major=not side.k_major)
            counts = divide_up(side.k, tile_depth), divide_up(side.rows, tile_rows)
            along, across = counts if side.k_major else reversed(counts)
            source = parameters.Source(
                _operand(side, self.given[index]),
                self.addresses[index],
                plan.operands[index].leading,
                side.k,
                along * across * problem.batch * plan.prepared[index],
                divisor(along),
                divisor(across),
            )
            described.append(source)
        return parameters.Sources(*described), sum(each.tiles for each in described)

    def split_operands(self) -> Structure:
        workspace, start = self.plan.workspace, self.operands.workspace
        x_line, y_line = self.plan.scales_per_line
        _, tiles = self.sources(support.SPLIT_TILE, support.SPLIT_TILE)
        return parameters.SplitOperands(
            parameters.SplitOperand(start + workspace.x_scales, x_line),
            parameters.SplitOperand(start + workspace.y_scales, y_line),
            start + workspace.censuses,
            round_up(min(tiles, support.SPLIT_MOST_BLOCKS, 4 * self.target.multiprocessors), 4),
        )


def _operand(side: Side, address: int) -> Structure:
    return parameters.Operand(address, side.leading, side.batch_stride, side.rows, side.k_major)


def _equal_waves(items: int, most_blocks: int, plan: Plan) -> int:
    """The fewest persistent blocks that need no more waves: fewer at a time draw less power."""
    if plan.whole_tiles:
        return most_blocks  # the planner cut the last wave to fit them
    return round_up(divide_up(items, divide_up(items, most_blocks)), plan.cluster)
