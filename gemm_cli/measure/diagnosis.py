"""From wrong elements to words: how many, where, and the likely cause. Only failures come here."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from gemm_cli.measure import bounds, wording
from gemm_cli.measure.data import Pass
from gemm_cli.measure.matrices import Matrices, Region
from gemm_cli.measure.reference import Differences, Expectation, Reference

_SAMPLE = 64  # rows and columns on which a suspicion is tried


def describe(reference: Reference, expectation: Expectation, found: Differences) -> str:
    """How many elements are wrong, and the first of them in memory."""
    c, wrong = expectation.c, found.wrong
    first = c.locate(wrong.first)
    element = Region(*(range(index, index + 1) for index in first))
    actual = reference.read(c, element).item()
    expected = reference.expected(expectation, element).item()
    digits = math.ceil(c.element.precision * math.log10(2)) + 1
    return (
        f"{wrong.count:,} of {wording.count(math.prod(c.shape))} "
        f"{'is wrong,' if wrong.count == 1 else 'are wrong, the first'} "
        f"at {wording.place(c, *first)}: expected {expected:.{digits}g}, got {actual:.{digits}g}"
    )


def cause(
    reference: Reference,
    stage: Pass,
    expectation: Expectation,
    found: Differences,
    retry: Callable[[], Differences],
) -> str:
    """`retry` launches again with ordinary numbers in C and the workspace, where poison was."""
    c, wrong = expectation.c, found.wrong
    if found.not_numbers:
        # Arithmetic may pass a NaN's bits on, so poison alone cannot tell unwritten from read.
        again = retry()
        if again.untouched >= found.not_numbers:
            return _never_written(c, again)
        if again.not_numbers:
            return (
                f"NaN{_within(c, found)}, as from a read outside A or B (check the bounds, the "
                "--order and the grid's axes) or a division by zero"
            )
        if expectation.beta:
            return "NaN: the workspace is read before it is written"
        return "NaN: C is read although beta is 0 (test beta first, or try --beta 1)"
    if found.untouched == wrong.count:
        return _never_written(c, found)
    if found.zeros == wrong.count:
        return f"{wording.box(c, wrong.box(c)) or 'C'} came out as zero"
    if stage.is_exact:
        first = c.locate(wrong.first)
        spans = zip(c.whole, first, (1, _SAMPLE, _SAMPLE), strict=True)
        sample = Region(*(span[max(0, at - size + 1) : at + size] for span, at, size in spans))
        for suspicion, instead in _suspicions(expectation):
            if not reference.compare(instead, sample).wrong.count:
                return suspicion
    elif 0 < found.error < 2**-5 and not c.element.is_integer:
        return (
            f"bits are lost: the error is {found.error:.1e} where {stage.problem.kind}'s sums may "
            f"have {bounds.sum_error(stage):.1e}; something is rounded to a narrower type"
            f"{', such as tf32' if stage.problem.kind.math == 'fp32' else ''}"
        )
    return f"wrong values{_within(c, found)}"


def _within(c: Matrices, found: Differences) -> str:
    box = wording.box(c, found.wrong.box(c))
    return f" in {box}" if box else ""


def _never_written(c: Matrices, found: Differences) -> str:
    region = found.wrong.box(c)
    # With beta, an element that is left alone is now and then right by chance.
    if found.untouched < 0.75 * math.prod(region.shape):
        subject = wording.count(found.untouched) + _within(c, found)
        return f"{subject} {'was' if found.untouched == 1 else 'were'} never written"
    subject = wording.box(c, region) or "C"
    is_plural = subject.startswith(("rows", "columns", "matrices"))
    return f"{subject} {'were' if is_plural else 'was'} never written"


def _suspicions(right: Expectation) -> Iterator[tuple[str, Expectation]]:
    """Common mistakes, each with what C would hold if it had been made."""
    if right.alpha != 1:
        yield "alpha is ignored", replace(right, alpha=1.0)
    for beta in sorted({0.0, 1.0} - {right.beta}) if right.beta else ():
        yield f"beta is ignored, and taken as {beta:g}", replace(right, beta=beta)
        yield "alpha and beta are ignored", replace(right, alpha=1.0, beta=beta)
    if right.bias:
        yield "the bias is ignored", replace(right, bias=None)
    if right.epilogue != "none":
        yield f"{right.epilogue} is not applied", replace(right, epilogue="none")

    a, b = right.a, right.b
    k = a.shape[2]
    for dropped in sorted({1, *(k % 2**power for power in range(1, 9))} - {0, k}):
        kept = range(k - dropped)
        shallower = replace(
            right,
            a=a.part(a.whole._replace(columns=kept)),
            b=b.part(b.whole._replace(rows=kept)),
        )
        yield f"the tail of k is dropped: the last {dropped} of {k}", shallower

    for other_a in _misread(a):
        yield "A is read with the wrong transpose", replace(right, a=other_a)
    for other_b in _misread(b):
        yield "B is read with the wrong transpose", replace(right, b=other_b)
        for other_a in _misread(a):
            yield (
                "A and B are read with the wrong transposes",
                replace(right, a=other_a, b=other_b),
            )
    order = "col" if right.c.row_major else "row"
    for other_a, other_b, other_c in itertools.product(*map(_misread, (a, b, right.c))):
        yield (
            f"the matrices are taken to be in the other order: try --order {order}",
            replace(right, a=other_a, b=other_b, c=other_c, bias=None),
        )


def _misread(matrices: Matrices) -> Iterator[Matrices]:
    """The same memory in the other major, with its own or a tight leading dimension."""
    _, rows, columns = matrices.shape
    inner, outer = (rows, columns) if matrices.row_major else (columns, rows)
    for leading in sorted({matrices.leading, inner}):
        if inner <= leading and leading * outer <= matrices.batch_stride:
            yield replace(matrices, row_major=not matrices.row_major, leading=leading)
