"""Where `gemm compare` and `gemm report` send what they have made."""

from collections.abc import Callable, Iterable
from pathlib import Path

from gemm_cli.errors import InputError
from gemm_cli.render.document import Document
from gemm_cli.render.markdown import markdown
from gemm_cli.results.output import STANDARD_OUTPUT, check_report_path, write_whole


def check_destinations(paths: Iterable[Path | None], sources: Iterable[str]) -> None:
    taken = {Path(source).resolve() for source in sources}
    for path in filter(None, paths):
        check_report_path(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice: give each report a file of its own")
        taken.add(path.resolve())


def publish(
    document: Document,
    markdown_path: Path | None,
    others: Iterable[tuple[Path | None, Callable[[], bytes]]] = (),
) -> None:
    """Writes each file that has a path. The terminal gets the document unless a file goes there."""
    asked = list(others)
    asked.insert(0, (markdown_path, lambda: markdown(document).encode()))
    for path, make in asked:
        if path:
            write_whole(path, make())
    if all(path != STANDARD_OUTPUT for path, _ in asked):
        from gemm_cli.render.console import PlainConsole
        from gemm_cli.render.document_terminal import terminal

        PlainConsole().print(terminal(document))
