"""Puts the kernels' sources, the profiles and cubins for Hopper inside the wheel's package."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

EXPORT = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from gemm_cli.kernels import precompile
precompile.export(pathlib.Path(sys.argv[2]))
"""


class Precompile(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = TemporaryDirectory()
        if version == "editable":  # reads the checkout, and compiles each kernel on first use
            return
        cubins = Path(self.scratch.name, "cubins")
        cubins.mkdir()
        # A cache that the builder names is used, and spares the kernels that it already holds.
        environment = {"GEMM_CACHE": str(Path(self.scratch.name, "cache")), **os.environ}
        self.app.display_waiting("Compiling the kernels for sm_90a")
        command = [sys.executable, "-c", EXPORT, self.root, cubins]
        subprocess.run(command, env=environment, check=True)
        build_data["force_include"].update(
            {
                "kernels_cu": "gemm_cli/kernels_cu",
                "profiles": "gemm_cli/profiles",
                str(cubins): "gemm_cli/kernels/cubins",
            }
        )

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
