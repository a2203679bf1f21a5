"""A user's Python kernel: `fn(a, b, c, alpha, beta)`, which writes C in place."""

import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from gemm_cli.device.interface import Device
from gemm_cli.errors import GemmError, InputError, KernelFaultError, UnsupportedError
from gemm_cli.kernels.cache import digest
from gemm_cli.problem import Element, Layout
from gemm_cli.providers.interface import Call, Operands
from gemm_cli.providers.user import options, selection
from gemm_cli.providers.user.arrays import NUMPY_TYPES, DeviceArray, View
from gemm_cli.providers.user.options import Options
from gemm_cli.providers.user.streams import SideStreams
from gemm_cli.settings import KernelFile

_PARAMETERS = ("a", "b", "c", "alpha", "beta")


@dataclass(frozen=True)
class PythonKernel:
    name: str
    path: Path
    function: Callable[..., object]
    options: Options

    def bind(self, device: Device, operands: Operands) -> Call:
        problem = operands.problem
        self.options.check(problem)
        if self.options.order not in (None, problem.order):
            raise UnsupportedError(f"handles only --order {self.options.order}")
        if problem.batch > 1 and not self.options.batched:
            raise UnsupportedError("takes no batches: `# gemm: --batched` asks for 3-D arrays")
        scalar = int if problem.kind.scalar.is_integer else float
        streams = SideStreams()
        arguments = (
            *(self._array(device, view, streams) for view in self._views(operands)),
            scalar(problem.alpha),
            scalar(problem.beta),
        )

        def launch() -> None:
            self._call(arguments)
            streams.join()

        # A first call compiles and autotunes, which is slow, and adds to C more than once.
        launch()
        return Call(launch, lambda: problem.kind.math)

    def _views(self, operands: Operands) -> list[View]:
        def view(address: int, element: Element, layout: Layout) -> View:
            first = 0 if self.options.batched else 1
            shape = problem.batch, layout.rows, layout.columns
            strides = layout.batch_stride, layout.row_stride, layout.column_stride
            return View(
                address,
                element,
                shape[first:],
                tuple(step * element.size for step in strides[first:]),
            )

        problem = operands.problem
        return [
            view(operands.a, problem.kind.input, problem.a),
            view(operands.b, problem.kind.input, problem.b),
            view(operands.c, problem.kind.output, problem.c),
        ]

    def _array(self, device: Device, view: View, streams: SideStreams) -> object:
        if (index := getattr(device, "index", None)) is not None:
            return DeviceArray(**vars(view), device_id=index, on_stream=streams.fork)
        if view.element not in NUMPY_TYPES:
            raise UnsupportedError(f"NumPy has no {view.element.name} for --device cpu")
        return view.as_numpy(NUMPY_TYPES[view.element])  # the emulator's memory is the host's

    def _call(self, arguments: tuple[Any, ...]) -> None:
        try:
            self.function(*arguments)
        except NotImplementedError as error:
            raise UnsupportedError(str(error) or "raised NotImplementedError") from None
        except GemmError:
            raise
        except (Exception, SystemExit) as error:  # libraries report a faulted kernel this way too
            raise KernelFaultError(_describe(error, self.path)) from None


@cache
def load(file: KernelFile) -> PythonKernel:
    chosen = options.parse(options.find_comments(file.path, options.read_source(file.path)))
    module = _import(file.path)
    functions = [
        name
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    ]
    if file.name:
        matching = [file.name] if callable(getattr(module, file.name, None)) else []
    else:
        matching = [name for name in functions if name[0] != "_" and _fits(vars(module)[name])]
    name = selection.choose(file, matching, functions)
    function = getattr(module, name)
    if not _fits(function):
        raise InputError(
            f"{name} in {file.path} takes {inspect.signature(function)}, and must take "
            f"({', '.join(_PARAMETERS)})"
        )
    return PythonKernel(name, file.path, function, chosen)


@cache
def _import(path: Path) -> ModuleType:
    """From the source: cached bytecode can miss an edit made within a second of the last."""
    name, origin = f"gemm_kernel_{digest([str(path)])}", str(path.absolute())
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, origin), origin=origin))
    module.__file__ = origin
    sys.modules[name] = module
    sys.path.append(str(path.absolute().parent))  # last, so that its neighbours hide no library
    try:
        exec(compile(path.read_bytes(), origin, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {_describe(error, path)}") from None
    return module


def _fits(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind(*_PARAMETERS)
    except TypeError:
        return False
    except ValueError:  # an extension's function need not say what it takes
        pass
    return True


def _describe(error: BaseException, path: Path) -> str:
    """The error, at the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path.absolute())]
    place = f"{path}:{lines[-1]}" if lines else path
    return f"{place}: {type(error).__name__}: {error}"
