"""What the compiler makes of the built-in kernels, read from its report and the SASS.

These are samples. .ci/check_wheel.py looks at the report of every kernel for Hopper.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from gemm_cli.device.interface import H200
from gemm_cli.kernels import catalogue, precompile, support
from gemm_cli.kernels.compiler import compile_kernel
from gemm_cli.kernels.entry import PACKED
from gemm_cli.problem import FP16, FP32, KINDS

# Patterns for what moves the data, and for each kind's multiply-add.
MOVES = {
    "simt": [r"LDG\S*\.128", r"LDS\S*\.128"],
    "mma": [r"LDGSTS\S*\.128"],
    "wgmma": ["UTMALDG", "SYNCS"],
}
MULTIPLIES = {
    ("simt", "sgemm"): ["FFMA"],
    ("simt", "dgemm"): ["DFMA"],
    ("simt", "hgemm"): ["HFMA2"],
    ("simt", "igemm"): [r"IDP\.4A"],
    ("mma", "sgemm"): [r"HMMA\S*\.TF32"],
    ("mma", "dgemm"): [r"DMMA\.16x8x\d+"],  # 8x8x4 runs at half the rate
    ("mma", "hgemm"): [r"HMMA\.16816", "LDSM"],
    ("mma", "igemm"): [r"IMMA\.16832", "LDSM"],
    ("mma", "wgemm"): [r"HMMA\.16816\.F32", "LDSM"],
    ("mma", "bf16gemm"): [r"HMMA\.16816\.F32\.BF16", "LDSM"],
    ("mma", "tf32gemm"): [r"HMMA\S*\.TF32"],
    ("mma", "fp8gemm"): ["[HQ]MMA", "LDSM"],  # Hopper's mma.sync widens fp8 to fp16
    ("wgmma", "sgemm"): [r"HGMMA\S*\.F32"],
    ("wgmma", "dgemm"): [r"DMMA\.16x8x\d+"],
    ("wgmma", "hgemm"): ["HGMMA", "STSM", "UTMASTG"],
    ("wgmma", "igemm"): [r"IGMMA\S*\.S8"],
    ("wgmma", "wgemm"): [r"HGMMA\S*\.F32"],
    ("wgmma", "bf16gemm"): [r"HGMMA\S*\.BF16"],
    ("wgmma", "tf32gemm"): [r"HGMMA\S*\.TF32"],
    ("wgmma", "fp8gemm"): [r"QGMMA\S*\.E4M3"],
}
# For other GPUs: the oldest that has each instruction, and each family on every one.
ELSEWHERE = [
    ("sm_75", "simt", "hgemm", "HFMA2"),
    ("sm_75", "simt", "igemm", "IDP"),
    ("sm_80", "simt", "dgemm", "DFMA"),
    ("sm_80", "mma", "dgemm", "DMMA"),
    ("sm_80", "mma", "bf16gemm", "HMMA"),
    ("sm_80", "mma", "igemm", "IMMA"),
    ("sm_80", "mma", "sgemm", "HMMA"),
    ("sm_86", "simt", "sgemm", "FFMA"),
    ("sm_86", "mma", "tf32gemm", "HMMA"),
    ("sm_89", "simt", "hgemm", "HFMA2"),
    ("sm_89", "mma", "fp8gemm", "QMMA"),
    ("sm_100", "simt", "sgemm", "FFMA"),
    ("sm_100", "mma", "hgemm", "HMMA"),
    ("sm_120", "simt", "igemm", "IDP"),
    ("sm_120", "mma", "wgemm", "HMMA"),
]


@pytest.fixture
def disassemble(tmp_path):
    wheels = Path(sysconfig.get_path("platlib"), "nvidia", "cu13", "bin")
    nvdisasm = shutil.which("nvdisasm", path=f"{wheels}{os.pathsep}{os.environ['PATH']}")
    assert nvdisasm, "nvdisasm is missing: install the test extra"

    def disassemble(binary):
        """Each instruction's name and operands."""
        (cubin := tmp_path / "kernel.cubin").write_bytes(binary.cubin)
        command = [nvdisasm, "--print-code", "--no-dataflow", cubin]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.findall(r"\*/\s+(?:@\S+ )?([A-Z][\w.]*) ?([^;]*);", listing)

    return disassemble


@pytest.fixture
def instructions(disassemble):
    return lambda binary: {name for name, _ in disassemble(binary)}


def missing(patterns, found):
    return [pattern for pattern in patterns if not any(re.match(pattern, each) for each in found)]


def entries(family, kind, target):
    """From the smallest tile to the largest."""
    runnable = [
        entry
        for entry in catalogue.entries_of(KINDS[kind])
        if entry.family == family and not catalogue.obstacle(entry, target)
    ]
    return sorted(runnable, key=lambda entry: entry.tile.x * entry.tile.y)


def test_the_samples_cover_the_catalogue():
    assert {(entry.family, entry.kind.name) for entry in catalogue.ENTRIES} == set(MULTIPLIES)
    assert {(architecture, family) for architecture, family, *_ in ELSEWHERE} == {
        (architecture, entry.family)
        for architecture, target in precompile.TARGETS.items()
        for entry in catalogue.ENTRIES
        if architecture != "sm_90a" and not catalogue.obstacle(entry, target)
    }


@pytest.mark.parametrize(("family", "kind"), MULTIPLIES)
def test_the_largest_tile_uses_its_instructions_and_fits_its_registers(instructions, family, kind):
    entry = entries(family, kind, H200)[-1]
    binary = compile_kernel(entry.kernel(PACKED, PACKED), H200.architecture)
    assert not missing([*MOVES[family], *MULTIPLIES[family, kind]], instructions(binary))
    assert binary.spill_bytes == 0
    assert "serialized" not in binary.log
    assert 0 < binary.registers * entry.threads * entry.resident_blocks <= 2**16
    assert binary.shared_bytes + entry.shared_bytes <= H200.shared_bytes


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("sgemm", "wgmma_fp16x3_128x128"),
        ("sgemm", "wgmma_tf32x3_128x64"),
        ("fp8gemm", "wgmma_128x64"),
    ],
)
def test_nothing_overwrites_the_registers_that_a_wgmma_is_reading(disassemble, kind, name):
    """ptxas does not see to that, and the emulator cannot show it."""
    (entry,) = (entry for entry in catalogue.entries_of(KINDS[kind]) if entry.name == name)
    kernel = entry.kernel(PACKED._replace(k_major=False), PACKED)
    busy, waits = set(), 0
    for instruction, operands in disassemble(compile_kernel(kernel, H200.architecture)):
        if instruction.startswith("WARPGROUP.DEPBAR"):
            waits += bool(busy)
            busy = set()
        elif "GMMA" in instruction and (found := re.match(r"R\d+, R(\d+)", operands)):
            busy |= set(range(int(found[1]), int(found[1]) + 4))
        elif "BAR" not in instruction and (found := re.match(r"R(\d+)", operands)):
            assert int(found[1]) not in busy, f"{instruction} {operands}"
    assert waits


@pytest.mark.parametrize(("architecture", "family", "kind", "multiply"), ELSEWHERE)
def test_families_compile_for_other_gpus(instructions, architecture, family, kind, multiply):
    entry = entries(family, kind, precompile.TARGETS[architecture])[0]
    binary = compile_kernel(entry.kernel(PACKED, PACKED), architecture)
    assert not missing([multiply], instructions(binary))
    assert binary.spill_bytes == 0


@pytest.mark.parametrize(
    ("kernel", "accesses"),
    [(support.pack(FP16), ["LDG", "STG"]), (support.SPLIT, ["STG"])],  # it reads any alignment
    ids=["pack", "split"],
)
def test_passes_over_the_operands_use_wide_accesses(instructions, kernel, accesses):
    binary = compile_kernel(kernel, H200.architecture)
    assert not missing([rf"{access}\S*\.128" for access in accesses], instructions(binary))
    assert binary.spill_bytes == 0


@pytest.mark.parametrize("architecture", ["sm_75", "sm_120"])
def test_every_support_file_compiles_for_the_oldest_and_the_newest_gpu(architecture):
    kernels = precompile.every_kernel(precompile.TARGETS[architecture])
    samples = {
        kernel.source: kernel for kernel in kernels if kernel.source.parent.name == "support"
    }
    assert support.reduce(FP32).source in samples
    for kernel in samples.values():
        assert compile_kernel(kernel, architecture).registers
