"""Benchmark and verify matrix multiplication on NVIDIA GPUs."""

__version__ = "0.1.0"
