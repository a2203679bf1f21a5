"""Every way that a command can end: one message and an exit status, never a traceback."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from gemm_cli.errors import GemmError, MachineError
from gemm_cli.render.text import printable

INTERRUPTED = 128 + signal.SIGINT
CLOSED_PIPE = 128 + signal.SIGPIPE


def run_to_exit(command: click.Command, name: str) -> NoReturn:
    # A scheduler's time limit and a cancelled CI job end a sweep as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # × and µ, in an ASCII locale
    status = _status_of(command, name)
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _status_of(command: click.Command, name: str) -> int:
    # Not `command.main`, which turns Ctrl-C and a closed pipe into status 1: a wrong result.
    try:
        try:
            with command.make_context(name, sys.argv[1:]) as context:
                command.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except GemmError as error:
        return _fail(f"Error: {error}", error.exit_status, error)
    except (KeyboardInterrupt, click.Abort) as error:
        return _fail("Interrupted.", INTERRUPTED, error)
    except BrokenPipeError as error:
        return _fail("Stopped: the output was closed.", CLOSED_PIPE, error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"Error: {place}{error.strerror or error}", MachineError.exit_status, error)
    except MemoryError as error:
        return _fail("Error: the host is out of memory", MachineError.exit_status, error)
    return 0


def _fail(message: str, status: int, error: BaseException) -> int:
    lines = "\n".join([message, *getattr(error, "__notes__", ())]).split("\n")
    with suppress(OSError):
        click.echo("\n".join(map(printable, lines)), err=True)
    return status
