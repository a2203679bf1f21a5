"""The worker's end: open the device, then answer one request after another."""

import os
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from gemm_cli.errors import (
    GemmError,
    InputError,
    KernelFaultError,
    MachineError,
    UnsupportedError,
)


def serve(descriptor: int) -> NoReturn:
    """Sends the Machine, then Steps and records for each Request. An error is its last message."""
    os.set_inheritable(descriptor, False)
    parent = Connection(descriptor)
    try:
        _answer(parent)
    except Exception as error:
        with suppress(OSError):
            parent.send(_portable(error))
    os._exit(0)  # libraries' exit handlers are slow, and may wait for a faulted device


def _answer(parent: Connection) -> None:
    from gemm_cli.measure.bench import Bench, open_device

    settings = parent.recv()
    bench = Bench(open_device(settings.device), settings, parent.send)
    parent.send(bench.machine)
    while request := parent.recv():
        if request.searches:
            parent.send(bench.search(request.problem, request.history))
        else:
            candidates = bench.candidates(request.problem, request.tuned)
            parent.send(bench.measure(request.problem, candidates, request.history))


def _portable(error: Exception) -> GemmError:
    """The error in a class that the parent can unpickle without importing any library."""
    if isinstance(error, KernelFaultError):
        return error
    if isinstance(error, UnsupportedError):  # from a kernel that has already run this problem
        return KernelFaultError(str(error))
    if isinstance(error, InputError):
        return InputError(str(error))
    if isinstance(error, MachineError | OSError):
        return MachineError(str(error))
    if isinstance(error, MemoryError):
        return MachineError("the host is out of memory")
    if isinstance(error, ImportError):
        return MachineError(f"{error}: install gemm-cli again, with its dependencies")
    if isinstance(error, GemmError):
        return GemmError(str(error))
    return GemmError("this is a bug in gemm:\n" + "".join(traceback.format_exception(error)))
