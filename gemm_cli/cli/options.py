"""The options that commands share, and the plain values that they turn into.

@click.command(cls=SectionedCommand)
@profile_options
@run_options
def command(profile: str, **options: Any) -> None:
    tasks = workloads.profiles.load(profile, choices_from(options))
    settings = settings_from(options)
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from gemm_cli import settings
from gemm_cli.cli import parameters
from gemm_cli.cli.sections import SectionedOption
from gemm_cli.errors import InputError
from gemm_cli.problem import EPILOGUES, ORDERS
from gemm_cli.settings import KernelFile, Settings
from gemm_cli.workloads import values

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_DEFAULTS = Settings()
_FOLDER = partial(click.Path, file_okay=False, path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def option(section: str, *names: str, **attributes: Any) -> Decorator:
    return click.option(*names, cls=SectionedOption, section=section, **attributes)


problem_option = partial(option, "Problems")
_kernel = partial(option, "Kernels")
_user = partial(option, "Your own kernel")
_measure = partial(option, "Measurement")
_output = partial(option, "Output")


def _listed(name: str, metavar: str, text: str) -> Decorator:
    return problem_option(
        f"--{name}",
        type=parameters.Parsed(partial(values.parse_list, name)),
        multiple=True,
        metavar=metavar,
        help=text,
    )


def _choice(
    section: Callable[..., Decorator], name: str, words: tuple[str, ...], text: str
) -> Decorator:
    default = getattr(_DEFAULTS, name)
    return section(
        f"--{name}",
        type=click.Choice(words, case_sensitive=False),
        default=default,
        metavar="WORD",
        help=f"{text}  [default: {default}]",
    )


size_options = together(
    _listed("m", "SIZES", "Rows of C.  [default: 4096; 256 with --device cpu]"),
    _listed("n", "SIZES", "Columns of C.  [default: 4096; 256 with --device cpu]"),
    _listed("k", "SIZES", "Depth.  [default: 4096; 256 with --device cpu]"),
)

shape_options = together(
    _listed("transpose", "LIST", "nn, nt, tn, tt or all.  [default: nn]"),
    _listed("alpha", "LIST", "Scales the product.  [default: 1]"),
    _listed("beta", "LIST", "Scales C; 0 never reads it.  [default: 0]"),
    _listed("batch", "SIZES", "Matrices in a strided batch.  [default: 1]"),
    *(
        _listed(f"ld{name}", "SIZES", f"Leading dimension of {name.upper()}.  [default: tight]")
        for name in "abc"
    ),
    _listed("order", "LIST", f"{' or '.join(ORDERS)}.  [default: col]"),
    _listed("epilogue", "LIST", f"{', '.join(EPILOGUES)}.  [default: none]"),
    problem_option("--bias", is_flag=True, help="Add a vector before the epilogue."),
)

profile_options = together(
    click.argument("profile"),
    _listed("kind", "LIST", "sgemm, dgemm, bf16gemm and so on, or all."),
    shape_options,
)

shard_options = together(
    problem_option(
        "--shard",
        type=parameters.Parsed(parameters.shard),
        metavar="I/N",
        help="Run the I-th of N shares of equal cost, I from 1.",
    ),
    problem_option("--dry-run", is_flag=True, help="Print the problems as a profile and stop."),
)

math_option = _choice(
    _kernel, "math", settings.MATHS, "any, or native to exclude emulated arithmetic (fp16x3)."
)

kernel_options = together(
    _kernel(
        "--kernel",
        "kernels",
        multiple=True,
        metavar="NAME",
        help="auto (the planner's pick), all, none, a name or a glob; repeatable.  "
        "[default: all for one problem or --wide; auto for several, or with --kernel-file]",
    ),
    math_option,
    _kernel(
        "--split-k",
        type=parameters.Parsed(values.size),
        metavar="N",
        help="Slices of k.  [default: the planner's choice]",
    ),
    _kernel(
        "--tuning",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Replace the planner's picks with those of `gemm tune`.",
    ),
    _user(
        "--kernel-file",
        "kernel_files",
        type=parameters.Parsed(parameters.kernel_file),
        multiple=True,
        metavar="PATH[:NAME]",
        help="A .cu, .cubin, .ptx or .py file; repeatable. Give each of the next three options "
        "once for all files, or once for each.",
    ),
    _user(
        "--block",
        type=parameters.Parsed(partial(parameters.extents, counts=(1, 2, 3))),
        multiple=True,
        metavar="X[,Y]",
        help="Threads in a block.",
    ),
    _user(
        "--tile",
        type=parameters.Parsed(partial(parameters.extents, counts=(2,))),
        multiple=True,
        metavar="M,N",
        help="The part of C that one block computes.",
    ),
    _user(
        "--smem",
        type=parameters.Parsed(partial(values.size, smallest=0)),
        multiple=True,
        metavar="BYTES",
        help="Dynamic shared memory.",
    ),
    _user("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."),
    _user(
        "-I",
        "include_folders",
        type=_FOLDER(exists=True),
        multiple=True,
        metavar="DIR",
        help="Look for headers here.",
    ),
)

measure_options = together(
    _measure(
        "--device",
        type=parameters.Parsed(parameters.device),
        default=_DEFAULTS.device,
        metavar="N|cpu",
        help="A GPU's number, or cpu to verify in the emulator, with no times.  [default: 0]",
    ),
    _choice(_measure, "data", settings.DATA, f"{', '.join(settings.DATA)}."),
    _measure(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        default=_DEFAULTS.seed,
        metavar="N",
        help="Fixes the data, and a schmoo's sizes.",
        show_default=True,
    ),
    _measure(
        "--i",
        "--iterations",
        "iterations",
        type=click.IntRange(1, parameters.MOST_ITERATIONS),
        metavar="N",
        help="Timed launches per kernel. By default, until the median is known to 1%.",
    ),
    _choice(
        _measure,
        "timing",
        settings.TIMINGS,
        "cold (L2 flushed), warm, or sustained (back to back at the power limit).",
    ),
    _choice(_measure, "timer", settings.TIMERS, "events, or cupti for kernel-only time."),
    _measure(
        "--timeout",
        type=parameters.Parsed(parameters.seconds),
        metavar="SECONDS",
        help="When to give up on a kernel that hangs.  [default: by the problem's size]",
    ),
)

run_options = together(kernel_options, measure_options)

output_options = together(
    *(
        _output(
            f"--{name}",
            type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
            help=f"Write {what}; - is standard output.",
        )
        for name, what in (("csv", "rows as CSV"), ("json", "rows as JSON"), ("junit", "JUnit XML"))
    ),
    _output("--overwrite", is_flag=True, help="Replace result files that exist."),
    _output("--resume", is_flag=True, help="Complete the result file of a sweep that stopped."),
    _output("--wide", is_flag=True, help="Print the classic table: a GFLOP/s column per kernel."),
    _output(
        "--dump",
        type=_FOLDER(),
        metavar="DIR",
        help="Save a failing problem's operands and outputs as .npy files.",
    ),
)


def choices_from(options: Mapping[str, Any]) -> values.Choices:
    """The problem options that were given."""
    choices = {
        name: list(dict.fromkeys(value for listed in options[name] for value in listed))
        for name in values.PARSERS
        if name != "bias" and options.get(name)
    }
    return choices | ({"bias": [True]} if options.get("bias") else {})


def settings_from(options: Mapping[str, Any], every_kernel: bool = False) -> Settings:
    """Options that a command lacks keep their defaults."""
    files = _kernel_files(options)
    given = {name: options[name] for name in vars(_DEFAULTS) if options.get(name) is not None}
    kernels = options.get("kernels") or ("all" if every_kernel and not files else "auto",)
    given.update(kernels=kernels, kernel_files=files)
    return Settings(**given)


def _kernel_files(options: Mapping[str, Any]) -> tuple[KernelFile, ...]:
    files = options.get("kernel_files", ())
    defines, folders = options.get("defines", ()), options.get("include_folders", ())
    if (defines or folders) and not files:
        raise InputError(f"{'-D' if defines else '-I'} needs --kernel-file")
    launches = [
        _for_each_file(name, options.get(name, ()), len(files))
        for name in ("block", "tile", "smem")
    ]
    return tuple(
        KernelFile(path, name, block, tile, shared_bytes, defines, folders)
        for (path, name), block, tile, shared_bytes in zip(files, *launches, strict=True)
    )


def _for_each_file(name: str, given: tuple[Any, ...], files: int) -> tuple[Any, ...]:
    if given and not files:
        raise InputError(f"--{name} needs --kernel-file")
    if len(given) not in (0, 1, files):
        raise InputError(f"give --{name} once, or once for each --kernel-file")
    return given if len(given) == files else (given or (None,)) * files
