"""Failures that end in one clear message, never a traceback."""


class GemmError(Exception):
    """A failure whose message names the cause and the remedy."""

    exit_status = 1


class InputError(GemmError):
    """Bad usage or a bad input file."""

    exit_status = 2


class MachineError(GemmError):
    """This machine cannot do it: no driver, no such GPU, no compiler, too little memory."""

    exit_status = 3


class OutOfMemoryError(MachineError):
    """One problem does not fit in the device's memory; the others of a sweep may."""


class UnsupportedError(GemmError):
    """A kernel cannot run a problem. The message becomes the row's detail."""

    exit_status = 2


class KernelFaultError(GemmError):
    """A kernel faulted. The device is unusable in this process from here on."""


class KernelHangError(KernelFaultError):
    """A kernel deadlocked or ran past its time limit."""
