"""The random sizes of CUTLASS 0.1's test driver."""

from gemm_cli.problem import Kind

DEFAULT_COUNT = 100


def sizes(kind: Kind, count: int, seed: int) -> list[tuple[int, int, int]]:
    """m, n and k, log-uniform from 32 to 16384. Seed 0 gives the classic program's problems."""
    import numpy as np  # `--help` imports this module

    # RandomState, unlike NumPy's newer generators, seeds MT19937 as C++ does and never changes.
    words = np.random.RandomState(seed).randint(2**32, size=(count, 3), dtype=np.uint32)
    depth_step = 32 if kind.input.size == 1 else 16
    return [
        (_side(m), _side(n), _round_up(k, depth_step))
        for m, n, k in np.exp2(5 + 9 * (words / 2**32)).astype(int).tolist()
    ]


def _side(size: int) -> int:
    return _round_up(size, 32 if size < 128 else 128)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
