"""What is multiplied: number types, kinds and problems, as plain frozen values."""

import math
from dataclasses import dataclass, replace

from gemm_cli.errors import InputError

TRANSPOSES = ("nn", "nt", "tn", "tt")
ORDERS = ("col", "row")
EPILOGUES = ("none", "relu", "gelu", "silu", "sigmoid")  # in the order of `Activation` in C++
LARGEST_SIZE = 2**30  # leaves 32-bit tile arithmetic room to round up


@dataclass(frozen=True)
class Element:
    """A number type as it lies in memory."""

    name: str
    cuda: str  # its name in kernels_cu/common/types.cuh
    size: int  # bytes
    precision: int  # significant bits, the implicit one included
    smallest: float  # the smallest positive value
    largest: float

    @property
    def is_integer(self) -> bool:
        return self.name.startswith("int")


FP64 = Element("fp64", "double", 8, 53, 2.0**-1074, 1.7976931348623157e308)
FP32 = Element("fp32", "float", 4, 24, 2.0**-149, 3.4028234663852886e38)
FP16 = Element("fp16", "gemm::half", 2, 11, 2.0**-24, 65504.0)
BF16 = Element("bf16", "gemm::bfloat16", 2, 8, 2.0**-133, 3.3895313892515355e38)
E4M3 = Element("e4m3", "gemm::e4m3", 1, 4, 2.0**-9, 448.0)
INT8 = Element("int8", "gemm::int8", 1, 7, 1, 127)
INT32 = Element("int32", "int", 4, 31, 1, 2**31 - 1)


@dataclass(frozen=True)
class Kind:
    """The types of one GEMM."""

    name: str
    input: Element  # A and B
    output: Element  # C and the bias
    scalar: Element  # alpha and beta, and the sums that an epilogue is given
    math: str  # the name of its native arithmetic

    def __str__(self) -> str:
        return self.name


KINDS = {
    kind.name: kind
    for kind in (
        Kind("sgemm", FP32, FP32, FP32, "fp32"),
        Kind("dgemm", FP64, FP64, FP64, "fp64"),
        Kind("hgemm", FP16, FP16, FP32, "fp16"),
        Kind("igemm", INT8, INT32, INT32, "int8"),
        Kind("wgemm", FP16, FP32, FP32, "fp16"),
        Kind("bf16gemm", BF16, BF16, FP32, "bf16"),
        Kind("tf32gemm", FP32, FP32, FP32, "tf32"),
        Kind("fp8gemm", E4M3, BF16, FP32, "fp8"),
    )
}


@dataclass(frozen=True)
class Layout:
    """Where the elements of a batch of matrices lie. Strides count elements."""

    rows: int
    columns: int
    row_stride: int
    column_stride: int
    batch_stride: int

    def transposed(self) -> Layout:
        return Layout(
            self.columns, self.rows, self.column_stride, self.row_stride, self.batch_stride
        )


@dataclass(frozen=True)
class Problem:
    """C = epilogue(alpha · op(A) · op(B) + beta · C + bias), with C of m × n and depth k.

    A leading dimension of 0 means tight and is filled in. The bias runs along C's contiguous
    axis: m long in column-major order, n long in row-major order.
    """

    kind: Kind
    transpose: str
    m: int
    n: int
    k: int
    batch: int = 1
    alpha: float = 1.0
    beta: float = 0.0
    lda: int = 0
    ldb: int = 0
    ldc: int = 0
    order: str = "col"
    epilogue: str = "none"
    bias: bool = False

    def __post_init__(self) -> None:
        for name, choices in (
            ("transpose", TRANSPOSES),
            ("order", ORDERS),
            ("epilogue", EPILOGUES),
        ):
            if getattr(self, name) not in choices:
                raise InputError(
                    f"--{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        for name in ("m", "n", "k", "batch"):
            self._check_range(name, 1)
        for name, (contiguous, _) in zip(("lda", "ldb", "ldc"), self._stored_shapes(), strict=True):
            object.__setattr__(self, name, getattr(self, name) or contiguous)
            self._check_range(name, contiguous)
        for name in ("alpha", "beta"):
            self._check_scalar(name)
        if self.kind.output.is_integer and self.epilogue not in ("none", "relu"):
            raise InputError(
                f"--epilogue {self.epilogue} gives fractions, and {self.kind}'s output is whole "
                "numbers: use relu or none"
            )

    def _check_range(self, name: str, smallest: int) -> None:
        value = getattr(self, name)
        if not smallest <= value <= LARGEST_SIZE:
            raise InputError(f"--{name} must be from {smallest} to {LARGEST_SIZE}, not {value}")

    def _check_scalar(self, name: str) -> None:
        value = getattr(self, name)
        # cuBLAS takes hgemm's scalars in fp16.
        element = FP16 if self.kind.name == "hgemm" else self.kind.scalar
        if not math.isfinite(value) or abs(value) > element.largest:
            raise InputError(f"--{name} must be a finite {element.name} number, not {value}")
        if element.is_integer and value != int(value):
            raise InputError(f"--{name} must be a whole number for {self.kind}, not {value}")

    def _stored_shapes(self) -> list[tuple[int, int]]:
        """The contiguous and the strided extent of A, B and C."""
        shapes = ((self.m, self.k), (self.k, self.n), (self.m, self.n))
        return [
            (rows, columns) if self._columns_are_contiguous(letter) else (columns, rows)
            for (rows, columns), letter in zip(shapes, self.transpose + "n", strict=True)
        ]

    def _columns_are_contiguous(self, letter: str) -> bool:
        return (letter == "n") == (self.order == "col")

    def _layout(self, rows: int, columns: int, leading: int, letter: str) -> Layout:
        if self._columns_are_contiguous(letter):
            return Layout(rows, columns, 1, leading, leading * columns)
        return Layout(rows, columns, leading, 1, leading * rows)

    @property
    def a(self) -> Layout:
        """op(A): m × k."""
        return self._layout(self.m, self.k, self.lda, self.transpose[0])

    @property
    def b(self) -> Layout:
        """op(B): k × n."""
        return self._layout(self.k, self.n, self.ldb, self.transpose[1])

    @property
    def c(self) -> Layout:
        return self._layout(self.m, self.n, self.ldc, "n")

    @property
    def operations(self) -> int:
        return 2 * self.m * self.n * self.k * self.batch

    @property
    def bytes_moved(self) -> int:
        """The least traffic: each input read once and each output written once."""
        inputs = (self.m + self.n) * self.k * self.kind.input.size
        outputs = self.m * self.n * self.kind.output.size * (2 if self.beta else 1)
        return (inputs + outputs) * self.batch

    def column_major(self) -> Problem:
        """The same work in column-major terms: a row-major C is Cᵀ = op(B)ᵀ · op(A)ᵀ."""
        if self.order == "col":
            return self
        return replace(
            self,
            order="col",
            transpose=self.transpose[::-1],
            m=self.n,
            n=self.m,
            lda=self.ldb,
            ldb=self.lda,
        )

    def __str__(self) -> str:
        batch = f" × {self.batch}" if self.batch > 1 else ""
        return f"{self.kind} {self.transpose} {self.m}×{self.n}×{self.k}{batch}"
