"""Deliberately faulty kernels."""

from pathlib import Path

from gemm_cli.settings import KernelFile

SOURCE = Path(__file__).with_name("kernels.cu")


def faulty(fault, element="float"):
    return KernelFile(SOURCE, f"faulty<{element}, {fault}>")
