"""The parent's end of a worker: start it, talk to it, stop it."""

import fcntl
import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

import gemm_cli
from gemm_cli.errors import KernelFaultError, KernelHangError

# A fresh interpreter, not multiprocessing, which would run the user's script again.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[2:]
from gemm_cli.worker.server import serve
serve(int(sys.argv[1]))
"""
_STANDARD_ERROR = 2

# In seconds.
_LONGEST_WAIT = 2e6  # poll(2) counts milliseconds in 32 bits
_FAREWELL = 2.0


class WorkerProcess:
    """Messages have a socket of their own, and whatever kernels print goes to standard error."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        watched, self._lifeline = Pipe(duplex=False)
        # A notebook may have changed folder since it found this package through "".
        folders = [*sys.path, Path(gemm_cli.__file__).resolve().parent.parent]
        with theirs, watched:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _PROGRAM, *map(str, (theirs.fileno(), *folders))],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,
                pass_fds=(theirs.fileno(), watched.fileno()),
                start_new_session=True,  # Ctrl-C reaches the parent alone, which stops the group
            )
            _kill_on_hang_up(watched.fileno(), self._process.pid)

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # the next `receive` says how it died
            self._connection.send(message)

    def receive(self, seconds: float | None) -> Any:
        """Raises KernelHangError if nothing comes in time, KernelFaultError if the worker died."""
        if seconds is not None and not self._connection.poll(min(seconds, _LONGEST_WAIT)):
            raise KernelHangError(
                f"still running after {round(seconds, 1):g} s. If it is only slow, raise --timeout"
            )
        try:
            return self._connection.recv()
        except EOFError, OSError:
            raise KernelFaultError(_cause_of_death(self._process.wait())) from None

    def dismiss(self) -> None:
        """Lets an idle worker end by itself, which a profiler or sanitizer around it needs."""
        try:
            self.send(None)
            self._connection.poll(_FAREWELL)
        finally:
            self.kill()

    def kill(self) -> None:
        """Its compilers too. Waits, as the next worker needs the memory that this one holds."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._connection.close()
        self._lifeline.close()
        self._process.wait()


def _kill_on_hang_up(pipe: int, group: int) -> None:
    """Has Linux kill the group when the pipe's other end closes, however this process ends."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"the process exited with status {status}"
    hint = ", as when the host runs out of memory" if status == -signal.SIGKILL else ""
    return f"the process died of signal {-status} ({signal.strsignal(-status)}){hint}"
