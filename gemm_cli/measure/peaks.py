"""Rates that no honest kernel can reach."""

from gemm_cli.device.interface import Target
from gemm_cli.problem import Kind

# Dense fp16 tensor-core operations of one multiprocessor in one clock, by compute capability: the
# data sheets' rates over their multiprocessors and boost clocks.
_DATA_CENTRE = {80: 2048, 90: 4096, 100: 8192}
_GRAPHICS = {75: 1024, 86: 1024, 89: 1024, 120: 1024}
_UNKNOWN = 16_384

_MARGIN = 1.1
_HIGHEST_CLOCK = 3.5e9  # graphics cards boost far past the clock that they report

# A kernel may emulate its kind's arithmetic, so each is held to the cheapest way there is to get
# its precision, as a share of the fp16 rate. fp32 takes three fp16 products or several of int8,
# and fp64 over a dozen of int8. tf32 has fp16's 11 bits, and fp8 and int8 run at twice the rate.
_SHARES = {"fp64": 0.25, "fp32": 0.5, "fp8": 2.0, "int8": 2.0}


def peak_tflops(kind: Kind, target: Target) -> float:
    if target.capability in _DATA_CENTRE:
        rate = _DATA_CENTRE[target.capability] * target.clock
    else:
        rate = _GRAPHICS.get(target.capability, _UNKNOWN) * _HIGHEST_CLOCK
    return _MARGIN * _SHARES.get(kind.math, 1.0) * target.multiprocessors * rate / 1e12
