"""Which of a file's kernels the user means."""

from typing import NamedTuple

from gemm_cli.errors import InputError
from gemm_cli.problem import Kind
from gemm_cli.providers.user import options, signature
from gemm_cli.providers.user.declarations import Declaration
from gemm_cli.providers.user.device_code import Program, SourceFile
from gemm_cli.providers.user.options import Comment
from gemm_cli.providers.user.signature import Signature
from gemm_cli.settings import KernelFile


class Selection(NamedTuple):
    name: str  # for the results
    entry: str  # for the compiler
    comments: list[Comment]
    has_dynamic_shared: bool = False


def in_source(file: KernelFile, program: Program, kind: Kind) -> Selection:
    kernels = {kernel.qualified_name: (source, kernel) for source, kernel in program.kernels()}
    main_comments = options.find_comments(file.path, program.files[0].text)
    written, bracket, arguments = (file.name or "").partition("<")
    if written:
        matching = [name for name in kernels if f"::{name}".endswith(f"::{written}")]
        if not matching and program.may_generate(written):
            return Selection(entry := written + bracket + arguments, entry, main_comments)
    else:
        matching = [
            name
            for name, (_, kernel) in kernels.items()
            if kernel.parameter_count in signature.FORMS
        ]
    if not matching or not all(kernel.is_closed for _, kernel in kernels.values()):
        _check_brackets(program)
    name = choose(file, matching, list(kernels))
    source, kernel = kernels[name]
    comments = _comments(program, source, kernel)
    if source is not program.files[0]:
        comments += main_comments
    entry = name = name + bracket + arguments
    if kernel.template_parameters and not bracket:
        entry = _instantiate(file, kernel, kind)
    return Selection(name, entry, comments, {"extern", "__shared__"} <= kernel.words)


def in_binary(file: KernelFile, kernels: dict[str, Signature]) -> str:
    if file.name:
        mangled = "".join(f"{len(part)}{part}" for part in file.name.split("::"))
        matching = [symbol for symbol in kernels if symbol == file.name or mangled in symbol]
    else:
        matching = [symbol for symbol in kernels if len(kernels[symbol]) in signature.FORMS]
    return choose(file, matching, list(kernels))


def choose(file: KernelFile, matching: list[str], every: list[str]) -> str:
    """`matching` are those with the name asked for or, without one, with a GEMM's parameters."""
    if file.name in matching:
        return file.name
    if not every:
        raise InputError(f"{file.path} has no kernel")
    if file.name and not matching:
        raise InputError(f"{file.path} has no kernel {file.name}: it has {', '.join(every)}")
    first, *others = matching or every
    if others:
        raise InputError(
            f"{file.path} has several kernels ({', '.join([first, *others])}): choose one, as in "
            f"--kernel-file {file.path}:{first}"
        )
    return first


def _check_brackets(program: Program) -> None:
    """One that is left open hides the kernels after it."""
    for source in program.files:
        if source.declarations and not (last := source.declarations[-1]).is_closed:
            line = source.text.count("\n", 0, last.tokens[0].start) + 1
            raise InputError(f"{source.path}:{line}: this declaration never closes a bracket")


def _comments(program: Program, source: SourceFile, kernel: Declaration) -> list[Comment]:
    ends = [found.tokens[-1].end for file, found in program.kernels() if file is source]
    comments = options.find_comments(source.path, source.text)
    return options.comments_of_kernel(comments, ends, ends.index(kernel.tokens[-1].end))


def _instantiate(file: KernelFile, kernel: Declaration, kind: Kind) -> str:
    """Defaults are used, and a lone type parameter becomes the type of A and B."""
    name = kernel.qualified_name
    required = [words for words in kernel.template_parameters if "=" not in words]
    if not required:
        return f"{name}<>"
    if len(required) == 1 and required[0][0] in ("typename", "class"):
        return f"{name}<{signature.TYPE_NAMES[kind.input][0]}>"
    raise InputError(
        f"{name} is a template: give its arguments, as in "
        f"--kernel-file '{file.path}:{name}<{', '.join(words[-1] for words in required)}>'"
    )
