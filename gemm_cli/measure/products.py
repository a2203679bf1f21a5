"""FP64 matrix products for the reference: cuBLAS's on a GPU, NumPy's on the emulator."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gemm_cli.measure.matrices import Matrices

if TYPE_CHECKING:
    from gemm_cli.device.emulator import Emulator
    from gemm_cli.providers.cublas import Cublas

# Sets the third to the product of the first two or, if the flag is set, adds that to it.
type Multiply = Callable[[Matrices, Matrices, Matrices, bool], None]


def with_cublas(cublas: Cublas, a: Matrices, b: Matrices, c: Matrices, adds: bool) -> None:
    if c.row_major:
        a, b, c = b.transposed(), a.transposed(), c.transposed()
    batch, m, n = c.shape
    cublas.dgemm(
        "nt"[a.row_major] + "nt"[b.row_major],
        m=m,
        n=n,
        k=a.shape[2],
        alpha=1.0,
        a=a.address,
        lda=a.leading,
        b=b.address,
        ldb=b.leading,
        beta=float(adds),
        c=c.address,
        ldc=c.leading,
        batch=batch,
        strides=(a.batch_stride, b.batch_stride, c.batch_stride),
    )


def with_numpy(emulator: Emulator, a: Matrices, b: Matrices, c: Matrices, adds: bool) -> None:
    emulator.synchronize()
    left, right, result = (
        shaped(emulator.view(each.address, each.size // 8, np.float64), each) for each in (a, b, c)
    )
    result[...] = left @ right + result if adds else left @ right


def shaped(values: NDArray[np.float64], tight: Matrices) -> NDArray[np.float64]:
    """A view of tightly stored values by batch, row and column."""
    batches, rows, columns = tight.shape
    if tight.row_major:
        return values.reshape(batches, rows, columns)
    return values.reshape(batches, columns, rows).swapaxes(1, 2)
