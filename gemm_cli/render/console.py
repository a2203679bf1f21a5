"""Consoles that treat every string as plain text."""

from typing import NoReturn

from rich.console import Console


class PlainConsole(Console):
    """Reads no markup or emoji codes in names, and leaves wrapping long lines to the terminal."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def on_broken_pipe(self) -> NoReturn:
        raise BrokenPipeError  # rich would exit with 1, which means a wrong result
