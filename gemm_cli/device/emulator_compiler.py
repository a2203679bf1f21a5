"""Compiles the emulator's runtime, and kernels for it, with the host's C++ compiler."""

import atexit
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache as memoized
from pathlib import Path

from gemm_cli.device.emulator_source import translate
from gemm_cli.device.interface import Kernel
from gemm_cli.errors import GemmError, InputError, MachineError, UnsupportedError
from gemm_cli.kernels import cache
from gemm_cli.resources import KERNEL_SOURCES

SOURCES = KERNEL_SOURCES / "emulator"
_INCLUDE_FOLDERS = (SOURCES, SOURCES / "cuda")  # searched first, so the twins replace ptx/
_REMEDY = "install g++ 12 or clang++ 14 or later, or name one in CXX"

_COMMON_FLAGS = (
    *("-std=c++17", "-fPIC", "-pipe", "-w", "-fvisibility=hidden", "-fno-plt"),
    *("-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-fsigned-char"),
    *("-fno-stack-protector", "-U_FORTIFY_SOURCE", "-fno-asynchronous-unwind-tables"),
)
# The runtime supplies the functions that the sanitizers call: see runtime/memory.cpp.
_KERNEL_FLAGS = (
    *("-O1", "-ffp-contract=fast", "-ffunction-sections", "-fdata-sections"),
    *("-fsanitize=thread,alignment", "-fno-sanitize-recover=alignment"),
    *("-fno-threadsafe-statics", "-fstack-clash-protection"),
)
_GCC_FLAGS = (
    *("--param=tsan-instrument-func-entry-exit=0", "--param=tsan-distinguish-volatile=1"),
    *("-fexpensive-optimizations", "-fmax-errors=5"),
)
_CLANG_FLAGS = (
    *("-fno-sanitize-thread-func-entry-exit", "-mllvm", "-tsan-distinguish-volatile"),
    *("-mllvm", "-tsan-instrument-read-before-write", "-fno-sanitize-link-runtime"),
    *("-ferror-limit=5", "-Wno-c++11-narrowing"),
)
_LINK_FLAGS = (
    *("-shared", "-nodefaultlibs", "-Wl,--gc-sections"),
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=__assert_fail",
)


class HostCompiler:
    """Its methods may run in several threads and processes at once."""

    def __init__(self) -> None:
        if platform.system() != "Linux" or platform.machine() not in ("x86_64", "aarch64"):
            raise MachineError("--device cpu needs Linux on x86-64 or AArch64")
        self._command = _find_compiler()
        version = self._run(["--version"], failure=_broken_compiler)
        self.version = version.partition("\n")[0]
        self._flags = (*_COMMON_FLAGS, *_processor_flags())
        self._kernel_flags = _KERNEL_FLAGS + (_CLANG_FLAGS if "clang" in version else _GCC_FLAGS)
        sources = sorted([SOURCES / "runtime.h", *(SOURCES / "runtime").iterdir()])
        self._key = cache.digest(
            [version, platform.machine(), *self._command, *self._flags]
            + [source.read_bytes() for source in sources]
        )

    def runtime(self) -> Path:
        """The library that schedules threads and carries out instructions."""

        def build(output: Path) -> None:
            source = SOURCES / "runtime" / "library.cpp"
            options = ["-O2", "-ftree-vectorize", "-fno-exceptions", "-fno-semantic-interposition"]
            link = ["-shared", f"-Wl,-soname,{name}", "-Wl,--no-as-needed", "-lm", "-lrt"]
            arguments = [*self._flags, *options, str(source), *link, "-o", str(output)]
            self._run(arguments, failure=_broken_compiler)

        name = f"runtime-{self._key}.so"
        return _cached(name, build)

    def kernel(self, kernel: Kernel, capability: int) -> Path:
        """A library that exports `emulator_module`, and loads once the runtime has."""
        if kernel.source.suffix.lower() in (".cubin", ".ptx"):
            raise UnsupportedError(
                f"the emulator runs CUDA C++ source, and {kernel.source.name} is compiled for a GPU"
            )
        try:
            source_key = cache.source_digest(kernel, _INCLUDE_FOLDERS)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        parts = [self._key, _glue_digest(), source_key, kernel.source.name, str(capability)]
        name = f"kernel-{cache.digest(parts)}.so"
        return _cached(name, lambda output: self._build(kernel, capability, output))

    def _build(self, kernel: Kernel, capability: int, output: Path) -> None:
        def failure(log: str) -> GemmError:
            if "emulator_has_no_inline_ptx" in log:
                return UnsupportedError(
                    f"{kernel.source.name} has inline PTX, which the emulator cannot run"
                )
            return InputError(f"{kernel.source.name} does not compile for --device cpu:\n{log}")

        flags = [*self._flags, *self._kernel_flags]
        folders = (*_INCLUDE_FOLDERS, *kernel.include_folders, KERNEL_SOURCES)
        preprocessing = [
            *(f"-I{folder}" for folder in folders),
            *(f"-D{define}" for define in (f"__CUDA_ARCH__={capability}0", *kernel.defines)),
            *("-include", str(SOURCES / "builtins.h"), "-include", str(kernel.source.absolute())),
        ]
        export = (
            '#line 1 "the kernel\'s name"\n'
            'extern "C" __attribute__((visibility("default"))) const emulator::Module\n'
            f"emulator_module = emulator::module_of<&{kernel.entry}>;\n"
        )
        text = self._run([*flags, *preprocessing, "-E", "-x", "c++", "-"], export, failure=failure)
        link = [*_LINK_FLAGS, "-x", "none", str(self.runtime()), "-lgcc", "-o", str(output)]
        self._run([*flags, "-x", "c++-cpp-output", "-", *link], translate(text), failure=failure)

    def _run(
        self, arguments: Sequence[str], text: str = "", *, failure: Callable[[str], GemmError]
    ) -> str:
        try:
            result = subprocess.run(
                [*self._command, *arguments],
                input=text,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise _broken_compiler(str(error)) from error
        if result.returncode:
            raise failure(result.stderr.strip())
        return result.stdout


def _broken_compiler(log: str) -> GemmError:
    return MachineError(f"the C++ compiler cannot build the emulator: {_REMEDY}\n{log}".strip())


def _find_compiler() -> list[str]:
    if chosen := os.environ.get("CXX", "").strip():
        try:
            command = shlex.split(chosen)
        except ValueError:
            command = [chosen]
        if not shutil.which(command[0]):
            raise MachineError(f"CXX names {chosen!r}, which is not a program: {_REMEDY}")
        return command
    for name in ("g++", "clang++", "c++"):
        if shutil.which(name):
            return [name]
    raise MachineError(f"--device cpu needs a C++ compiler, and found none: {_REMEDY}")


def _processor_flags() -> tuple[str, ...]:
    """With these, a * b + c is fused as on the GPU. AArch64 needs none."""
    with Path("/proc/cpuinfo").open() as lines:
        features = next((line.split() for line in lines if line.startswith("flags")), [])
    return ("-mavx2", "-mfma") if {"avx2", "fma"} <= set(features) else ()


@memoized
def _glue_digest() -> str:
    """Of what goes into every kernel though its source does not name it."""
    here = Path(__file__)
    code = (here.read_bytes(), here.with_name("emulator_source.py").read_bytes())
    builtins = Kernel(SOURCES / "builtins.h", "")
    return cache.digest([cache.source_digest(builtins, _INCLUDE_FOLDERS), *code])


def _cached(name: str, build: Callable[[Path], None]) -> Path:
    """Readers see all of the file or none."""
    path = _folder(cache.cache_folder() / "emulator") / name
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            build(Path(scratch) / name)
            (Path(scratch) / name).replace(path)
    return path


@memoized
def _folder(wanted: Path) -> Path:
    """A cache that cannot be written only costs time."""
    try:
        wanted.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=wanted).close()
    except OSError:
        wanted = Path(tempfile.mkdtemp(prefix="gemm-"))
        atexit.register(shutil.rmtree, wanted, ignore_errors=True)
    return wanted
