"""A destination that holds a whole, well-formed document after every problem."""

import os
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gemm_cli.errors import InputError, MachineError
from gemm_cli.results.formats import Format
from gemm_cli.results.record import Record

STANDARD_OUTPUT = Path("-")
RESULT_SUFFIXES = (".csv", ".tsv", ".json")


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def is_stream(path: Path) -> bool:
    inherited = str(path).startswith(("/dev/std", "/dev/fd/"))
    return path == STANDARD_OUTPUT or inherited or path.is_fifo() or path.is_char_device()


def holds_data(path: Path) -> bool:
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


def check_writable(path: Path) -> None:
    """Makes the file's folder if need be, and refuses now what would fail after the work."""
    try:
        if is_stream(path):
            return
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def check_report_path(path: Path) -> None:
    """A report replaces what is at its path, so that must not be where results are kept."""
    if path.suffix.lower() in RESULT_SUFFIXES:
        raise InputError(
            f"{path} is a name for results, and the report would replace it: put the results "
            "first, and give each report a file of its own"
        )
    check_writable(path)


def write_whole(path: Path, content: bytes) -> None:
    """A file keeps what it held until all of the new content is on the disk."""
    with _writing(path):
        if path == STANDARD_OUTPUT:
            sys.stdout.buffer.write(content)
        elif is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
        else:
            _replace(path.resolve(), content)


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".gemm-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path, remedy: str = "") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` does
    except OSError as error:
        raise MachineError(f"cannot write {path}: {error.strerror}{remedy}") from error


class Output(ABC):
    """Nothing is touched before the first `append`."""

    def __init__(self, path: Path, file_format: Format) -> None:
        self.path = path
        self.format = file_format

    def _text(self, problems: list[list[Record]], started: bool) -> bytes:
        lead = self.format.separator if started else self.format.head
        return _encoded(lead + self.format.separator.join(map(self.format.encode, problems)))

    @abstractmethod
    def append(self, problems: list[list[Record]]) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class StreamOutput(Output):
    """Standard output or a pipe: the tail can only come at the end."""

    _stream: BinaryIO | None = None

    def append(self, problems: list[list[Record]]) -> None:
        self._send(self._text(problems, started=self._stream is not None))

    def _send(self, content: bytes) -> None:
        with _writing(self.path):
            if self._stream is None:
                standard = self.path == STANDARD_OUTPUT
                self._stream = sys.stdout.buffer if standard else self.path.open("ab")
            self._stream.write(content)
            self._stream.flush()

    def close(self) -> None:
        if self._stream is not None:
            try:
                self._send(_encoded(self.format.tail))
            finally:
                if self.path != STANDARD_OUTPUT:
                    with suppress(OSError):  # it could only repeat a failed flush
                        self._stream.close()


class FileOutput(Output):
    """Each problem goes over the old tail, with a new tail, in one write."""

    def __init__(self, path: Path, file_format: Format) -> None:
        super().__init__(path, file_format)
        self._tail = _encoded(file_format.tail)
        self._descriptor: int | None = None
        self._end = 0  # where the tail starts
        self._first_seen = self._state()

    def _state(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def append(self, problems: list[list[Record]]) -> None:
        content = self._text(problems, started=self._descriptor is not None)
        if self._descriptor is None:
            self._start(content)
        else:
            with _writing(self.path, ". The finished problems are saved: go on with --resume"):
                self._extend(self._descriptor, content)
        self._end += len(content)

    def _start(self, content: bytes) -> None:
        if self._state() != self._first_seen:
            raise InputError(
                f"something else has written {self.path} since this run began: "
                "give each run or shard a file of its own"
            )
        write_whole(self.path, content + self._tail)
        with _writing(self.path):
            self._descriptor = os.open(self.path, os.O_WRONLY)

    def _extend(self, descriptor: int, content: bytes) -> None:
        try:
            data, written = content + self._tail, 0
            while written < len(data):  # a filling disk takes a part before it reports an error
                written += os.pwrite(descriptor, data[written:], self._end + written)
            os.fsync(descriptor)
        except OSError:
            with suppress(OSError):
                os.ftruncate(descriptor, self._end)
                os.pwrite(descriptor, self._tail, self._end)
            raise

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
