"""What reports call a problem."""

from gemm_cli.problem import Problem
from gemm_cli.results.record import Record

_OPTIONS = ("alpha", "beta", "order", "lda", "ldb", "ldc", "epilogue")


def problem_name(source: Problem | Record) -> str:
    """The shape and each option that is off its default, so that no two problems share a name."""
    problem = source if isinstance(source, Problem) else source.problem
    return " ".join([str(problem), *option_words(problem)])


def option_words(problem: Problem) -> list[str]:
    words = []
    plain = Problem(problem.kind, problem.transpose, problem.m, problem.n, problem.k)
    tight = Problem(plain.kind, plain.transpose, plain.m, plain.n, plain.k, order=problem.order)
    for name in _OPTIONS:
        value = getattr(problem, name)
        if value != getattr(tight if name.startswith("ld") else plain, name):
            words.append(f"{name}={str(value).removesuffix('.0')}")
    if problem.bias:
        words.append("bias")
    return words
