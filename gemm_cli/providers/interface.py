"""What the verifier and the timer need of anything that multiplies matrices."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from gemm_cli.problem import Problem


@dataclass(frozen=True)
class Operands:
    """A problem and the device addresses of its data, each aligned to 256 bytes."""

    problem: Problem
    a: int
    b: int
    c: int
    bias: int  # 0 without one
    workspace: int  # shared by all candidates, and holding anything at the start of a launch

    def column_major(self) -> Operands:
        if self.problem.order == "col":
            return self
        return replace(self, problem=self.problem.column_major(), a=self.b, b=self.a)


@dataclass(frozen=True)
class Call:
    """A candidate bound to operands."""

    launch: Callable[[], None]  # queues all the work of one GEMM on the device's stream
    math: Callable[[], str]  # the arithmetic that these operands get; may launch, and so change C
    detail: str = ""  # what the row should say of how it ran


class Candidate(Protocol):
    """One row of the results: a way to compute one problem."""

    @property
    def provider(self) -> str:
        """cublas, cublaslt, gemm or user."""

    @property
    def name(self) -> str: ...

    @property
    def auto(self) -> bool:
        """Whether this is the planner's pick."""

    @property
    def split_k(self) -> int | None:
        """The slices of k, where they are known."""

    @property
    def workspace_bytes(self) -> int: ...

    def bind(self, operands: Operands) -> Call:
        """Raises UnsupportedError, with the reason, where it cannot run the problem.

        It is called more than once: the exact pass has scalars of its own.
        """
