"""Keeps a Python kernel's own streams between the events that time it.

The device works on the legacy default stream, which is also where PyTorch, CuPy and Triton go
unless told otherwise, so a plain function needs nothing from here.
"""

from gemm_cli.providers.user.arrays import LEGACY_STREAM


class SideStreams:
    """The streams that one call names to `__dlpack__`."""

    def __init__(self) -> None:
        self._forked: set[int] = set()

    def fork(self, stream: int) -> None:
        if stream not in self._forked:
            self._forked.add(stream)
            _order(LEGACY_STREAM, stream)

    def join(self) -> None:
        while self._forked:
            _order(self._forked.pop(), LEGACY_STREAM)


def _order(earlier: int, later: int) -> None:
    from cuda.bindings import driver

    from gemm_cli.device.driver import call

    event = call(driver.cuEventCreate, driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
    call(driver.cuEventRecord, event, earlier)
    call(driver.cuStreamWaitEvent, later, event, 0)
    call(driver.cuEventDestroy, event)  # released once it has happened
