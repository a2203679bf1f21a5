import hashlib

from gemm_cli.problem import KINDS
from gemm_cli.workloads.schmoo import sizes

# Of the classic program's first 200 problems, as lines of m,n,k.
CLASSIC_DIGEST = "1c6b6920bd826bf8"


def test_seed_0_gives_the_classic_problems():
    drawn = sizes(KINDS["sgemm"], 200, seed=0)
    assert drawn[:3] == [(1024, 1408, 2784), (6272, 1408, 6768), (1024, 6400, 464)]
    text = "".join(f"{m},{n},{k}\n" for m, n, k in drawn)
    assert hashlib.sha256(text.encode()).hexdigest().startswith(CLASSIC_DIGEST)


def test_one_byte_inputs_round_k_to_32():
    assert sizes(KINDS["igemm"], 3, seed=0)[1:] == [(6272, 1408, 6784), (1024, 6400, 480)]


def test_a_longer_schmoo_extends_a_shorter_and_a_seed_gives_another():
    kind = KINDS["hgemm"]
    assert sizes(kind, 5, seed=7) == sizes(kind, 9, seed=7)[:5] != sizes(kind, 5, seed=0)
