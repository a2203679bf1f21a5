"""A failing pass's matrices as .npy files, written in pieces so that any size fits the host."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gemm_cli.measure.matrices import Matrices, Region
from gemm_cli.measure.reference import LARGEST_READ
from gemm_cli.problem import Problem

# NumPy has no bf16 or e4m3; float32 holds both exactly.
_DTYPES = {"fp64": "<f8", "fp16": "<f2", "int8": "|i1", "int32": "<i4"}


class Dump:
    """A new folder under `parent`; with no parent it saves nothing.

    Trouble with the disk becomes a note: the verdict matters more than its dump.
    """

    def __init__(self, parent: Path | None, problem: Problem, kernel: str) -> None:
        self._folder: Path | None = None
        self._trouble: OSError | None = None
        if parent:
            try:
                self._folder = _new_folder(parent, problem, kernel)
                described = vars(problem) | {"kind": problem.kind.name}
                (self._folder / "problem.json").write_text(json.dumps(described, indent=2) + "\n")
            except OSError as error:
                self._trouble = error

    def save(
        self,
        name: str,
        matrices: Matrices,
        read: Callable[[Region], NDArray[np.float64]],
        is_reference: bool = False,
    ) -> None:
        """Indexed by row and column, after the batch if there is one, whatever the layout."""
        if not self._folder or self._trouble:
            return
        batches, rows, columns = matrices.shape
        dtype = "<f8" if is_reference else _DTYPES.get(matrices.element.name, "<f4")
        shape = matrices.shape if batches > 1 else (rows, columns)
        header = {"descr": dtype, "fortran_order": False, "shape": shape}
        most = LARGEST_READ
        piece = (max(1, most // (rows * columns)), max(1, most // columns), most)
        try:
            with (self._folder / f"{name}.npy").open("wb") as file:
                np.lib.format.write_array_header_1_0(file, header)
                for region in matrices.whole.pieces(piece):
                    file.write(read(region).astype(dtype).tobytes())
        except OSError as error:
            self._trouble = error

    def notes(self) -> list[str]:
        if self._trouble:
            return [f"the dump failed: {self._trouble}"]
        return [f"saved in {self._folder}"] if self._folder else []


def _new_folder(parent: Path, problem: Problem, kernel: str) -> Path:
    """One that did not exist, so that no earlier dump is lost."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", kernel)[:80]
    stem = f"{problem.kind}_{problem.transpose}_{problem.m}x{problem.n}x{problem.k}_{name}"
    folder, number = parent / stem, 1
    while folder.exists():
        number += 1
        folder = parent / f"{stem}.{number}"
    folder.mkdir(parents=True)
    return folder
