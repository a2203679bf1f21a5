"""A Triton GEMM. It works from strides, so it handles every transpose and order."""

# gemm: --kind hgemm,wgemm,bf16gemm

import torch
import triton
import triton.language as tl


@triton.autotune(
    [
        triton.Config({"ROWS": 128, "COLUMNS": 128, "DEPTH": 64}, num_warps=8, num_stages=3),
        triton.Config({"ROWS": 64, "COLUMNS": 64, "DEPTH": 64}, num_warps=4, num_stages=3),
    ],
    key=["m", "n", "k"],
)
@triton.jit
def kernel(
    a, b, c, m, n, k, alpha, beta, a_row, a_step, b_step, b_column, c_row, c_column,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    tile, tiles_down = tl.program_id(0), tl.cdiv(m, ROWS)
    rows = (tile % tiles_down * ROWS + tl.arange(0, ROWS)).to(tl.int64)[:, None]
    columns = (tile // tiles_down * COLUMNS + tl.arange(0, COLUMNS)).to(tl.int64)[None, :]

    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, k, DEPTH):
        steps = (start + tl.arange(0, DEPTH)).to(tl.int64)
        across, down = steps[None, :], steps[:, None]
        a_tile = tl.load(a + rows * a_row + across * a_step, (rows < m) & (across < k), 0.0)
        b_tile = tl.load(b + down * b_step + columns * b_column, (down < k) & (columns < n), 0.0)
        total = tl.dot(a_tile, b_tile, total)

    out, inside = c + rows * c_row + columns * c_column, (rows < m) & (columns < n)
    total *= alpha
    if beta != 0:
        total += beta * tl.load(out, inside).to(tl.float32)
    tl.store(out, total.to(c.dtype.element_ty), inside)


def matmul(a, b, c, alpha, beta):
    a, b, c = map(torch.from_dlpack, (a, b, c))
    (m, k), n = a.shape, b.shape[1]

    def grid(config):
        return (triton.cdiv(m, config["ROWS"]) * triton.cdiv(n, config["COLUMNS"]),)

    kernel[grid](a, b, c, m, n, k, alpha, beta, *a.stride(), *b.stride(), *c.stride())
