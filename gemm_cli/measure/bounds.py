"""How far a right answer may lie from the FP64 reference. docs/verification.md derives it."""

import math
from typing import NamedTuple

import numpy as np

from gemm_cli.measure.data import Pass
from gemm_cli.problem import FP16, FP32, Element

# The relative error of one product: fp32 may be emulated, and tf32 may truncate both inputs.
_PRODUCT_ERRORS = {"fp32": 2.0**-20, "tf32": 2.0**-9 + 2.0**-20}
_FP8_ADDITION, _FP8_RUN = 2.0**-12, 128  # fp8 tensor cores' own sums, between additions to fp32
_THINNEST_SLICE, _MOST_SLICES = 64, 128  # of split-K whose partial sums are in C's type
_CANCELLED_ROUNDINGS = 32  # what any number of roundings comes to, where signs and errors cancel
_STEEPEST = {"none": 1.0, "relu": 1.0, "gelu": 1.13, "silu": 1.1, "sigmoid": 0.25}
_APPROXIMATE_TANH = 2.0**-9


class Bound(NamedTuple):
    """An element's error may be the sum of each of these times the quantity it is named after."""

    magnitude: float = 0.0  # |A|·|B|
    product: float = 0.0  # |A·B|
    initial: float = 0.0  # |C₀|
    bias: float = 0.0
    argument: float = 0.0  # of the activation
    result: float = 0.0
    one: float = 0.0


def bound(stage: Pass, provider: str) -> Bound:
    problem = stage.problem
    kind = problem.kind
    if kind.output.is_integer:
        return Bound()
    rounding = _roundoff(kind.output)
    activation = _activation_bound(stage, provider)
    if stage.is_exact:
        return activation

    # Outside the sum: the scalars, two additions and, unfused or in fp16, C's type on the way.
    is_plain = not (problem.beta or problem.bias or problem.epilogue != "none")
    outside = 4 * _roundoff(kind.scalar) + (0 if is_plain else 3 * rounding)
    alpha, beta = abs(problem.alpha), abs(problem.beta)
    alpha_error, beta_error = (_scalar_error(stage, scalar) for scalar in (alpha, beta))
    sums = FP16 if kind.name == "hgemm" else kind.scalar
    underflow = (stage.terms + 2) * _underflow(sums) * alpha
    underflow += (_slices(stage) + 4) * _underflow(kind.output)
    slope = _STEEPEST[problem.epilogue] * (1 + rounding)
    return Bound(
        magnitude=slope * sum_error(stage) * (alpha + alpha_error),
        product=slope * (outside * alpha + alpha_error),
        # A kernel may start its sum from beta · C₀, which then shares every rounding.
        initial=slope * ((outside + _addition_error(stage, cancels=False)) * beta + beta_error),
        bias=slope * outside,
        argument=activation.argument,
        result=max(activation.result, rounding),
        one=slope * underflow + activation.one,
    )


def sum_error(stage: Pass) -> float:
    """The most that a sum of products may be off by, as a share of |A|·|B|."""
    products = _PRODUCT_ERRORS.get(stage.problem.kind.math, 0.0)
    return products + _addition_error(stage, stage.cancels)


def says_nothing(stage: Pass) -> bool:
    """Whether the bound is as large as the larger results, so that zeros might meet it."""
    if stage.problem.kind.output.is_integer or not stage.sources.a.peak:
        return False
    # Random signs leave a sum near 1.57 / √k of its magnitude; three times that is a large one.
    large_result = min(1, 4.7 / math.sqrt(stage.terms)) if stage.cancels else 1
    return sum_error(stage) >= large_result


def _addition_error(stage: Pass, cancels: bool) -> float:
    kind, terms = stage.problem.kind, stage.terms
    if kind.name == "hgemm":  # rounded to nearest, so no addition is off by more than its term
        roundings = min(terms, _CANCELLED_ROUNDINGS) if cancels else terms
        return min(1, (roundings + 2 + _slices(stage)) * _roundoff(FP16))

    # Truncation is biased, but partial sums that cancel stay within 16 / √k of the magnitude.
    truncations = min(terms, 16 * math.sqrt(terms)) if cancels else terms
    error = (truncations + 2) * 2 * _roundoff(kind.scalar)
    if kind.math == "fp8":
        error += min(terms, _CANCELLED_ROUNDINGS if cancels else _FP8_RUN) * _FP8_ADDITION
    slices: float = _slices(stage)
    if cancels:
        slices = min(slices, 18 * math.sqrt(slices / terms))
    return error + slices * _roundoff(kind.output)


def _slices(stage: Pass) -> int:
    """How often a sum may be rounded to C's type before the last time."""
    return min(math.ceil(stage.terms / _THINNEST_SLICE), _MOST_SLICES)


def _activation_bound(stage: Pass, provider: str) -> Bound:
    """For an exact argument."""
    problem = stage.problem
    if problem.epilogue in ("none", "relu"):
        return Bound()
    logistic = 16 * _roundoff(problem.kind.scalar)  # absolute, of a factor between 0 and 1
    if provider == "cublaslt" and problem.epilogue == "gelu":
        logistic = _APPROXIMATE_TANH
    rounded = Bound(result=2 * _roundoff(problem.kind.output), one=_underflow(problem.kind.output))
    if problem.epilogue == "sigmoid":
        return rounded._replace(one=rounded.one + logistic)
    return rounded._replace(argument=logistic)


def _scalar_error(stage: Pass, scalar: float) -> float:
    """cuBLAS takes hgemm's scalars in fp16; every other kind's are as the reference has them."""
    return abs(scalar - float(np.float16(scalar))) if stage.problem.kind.name == "hgemm" else 0.0


def _roundoff(element: Element) -> float:
    return 2.0**-element.precision


def _underflow(element: Element) -> float:
    """What one operation may lose. Types with fp32's range or more may flush subnormals to zero."""
    if element.largest < FP32.largest / 2:
        return element.smallest
    return math.ldexp(element.smallest, element.precision - 1)
