"""`gemm devices` and `gemm kernels`."""

from tests.command import gemm


def test_devices_without_a_gpu_says_what_is_missing():
    result = gemm("devices", CUDA_VISIBLE_DEVICES="", CXX="no-such-compiler", COLUMNS="300")
    assert result.returncode == 3
    for words in ("--device cpu", "cuBLAS", "NVRTC", "'no-such-compiler', which is not a program"):
        assert words in result.stdout


def test_kernels_lists_what_an_architecture_can_run():
    result = gemm("kernels", "dgemm", "--arch", "sm_75")
    rows = [line.split() for line in result.stdout.splitlines() if "fp64" in line]
    tilings = ("small", "medium", "large", "tall", "wide")
    assert {row[0] for row in rows} >= {f"simt_{name}" for name in tilings}
    assert all(row[0].startswith("simt") and 0 < int(row[5]) <= 255 for row in rows)
    assert "No kernel" in gemm("kernels", "fp8gemm", "--arch", "sm_75").stdout


def test_no_compiler_for_the_emulator():
    result = gemm("sgemm", "--device", "cpu", CXX="no-such-compiler")
    assert result.returncode == 3
    assert "install g++" in result.stderr
