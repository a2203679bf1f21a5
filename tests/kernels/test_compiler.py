import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from gemm_cli.device.interface import Kernel
from gemm_cli.errors import InputError, MachineError
from gemm_cli.kernels import cache, precompile
from gemm_cli.kernels.compiler import cache_name, cached_kernel, compile_kernel
from gemm_cli.resources import KERNEL_SOURCES

SOURCE = """#include "first.cuh"
__global__ void other(float* out) { *out = 0; }
template <int Count>
__global__ void reverse(float* out) {
  __shared__ float values[Count];
  values[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = scale * values[Count - 1 - threadIdx.x];
}
"""


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMM_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "sources"
    folder.mkdir()
    (folder / "main.cu").write_text(SOURCE)
    (folder / "first.cuh").write_text('#pragma once\n#include "second.cuh"\n')
    (folder / "second.cuh").write_text('#include "first.cuh"\nconstexpr float scale = 2;\n')
    return Kernel(folder / "main.cu", "reverse<64>")


def test_the_report_is_the_entrys_own(kernel):
    binary = compile_kernel(kernel, "sm_90a")
    assert binary.cubin.startswith(b"\x7fELF")
    assert binary.symbol == "_Z7reverseILi64EEvPf"
    assert (binary.shared_bytes, binary.spill_bytes) == (256, 0)
    assert 4 < binary.registers < 32
    assert compile_kernel(replace(kernel, entry="other"), "sm_90a").shared_bytes == 0


def test_spills_are_reported(kernel):
    kernel.source.write_text("""__global__ void __maxnreg__(24) spill(volatile float* out) {
      float values[100];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) values[i] = out[i];
      _Pragma("unroll") for (int i = 0; i < 100; ++i) out[i] = values[99 - i];
    }""")
    assert compile_kernel(replace(kernel, entry="spill"), "sm_90a").spill_bytes > 200


def test_an_error_names_its_file_and_line(kernel):
    (kernel.source.parent / "second.cuh").write_text("\nconstexpr float scale = missing;\n")
    with pytest.raises(InputError, match=r'second.cuh\(2\): error: identifier "missing"'):
        compile_kernel(kernel, "sm_90a")


def test_the_key_follows_all_that_changes_the_binary(kernel):
    names = [
        cache_name(kernel, "sm_90a"),
        cache_name(kernel, "sm_80"),
        cache_name(replace(kernel, entry="reverse<32>"), "sm_90a"),
        cache_name(replace(kernel, defines=("X=1",)), "sm_90a"),
    ]
    (kernel.source.parent / "second.cuh").write_text("constexpr float scale = 3;\n")
    assert len({*names, cache_name(kernel, "sm_90a")}) == 5


@pytest.mark.parametrize(
    ("source", "defines"),
    [('#define H "second.cuh"\n#include H\n', ()), ("#include H\n", ('H="second.cuh"',))],
)
def test_the_key_follows_a_header_that_a_macro_names(kernel, source, defines):
    kernel.source.write_text(source)
    before = cache.source_digest(kernel := replace(kernel, defines=defines))
    (kernel.source.parent / "second.cuh").write_text("constexpr float scale = 3;\n")
    assert cache.source_digest(kernel) != before


def test_the_key_ignores_place_and_other_files(kernel, tmp_path):
    moved = shutil.copytree(kernel.source.parent, tmp_path / "moved")
    (moved / "unrelated.cuh").write_text("int x;")
    elsewhere = replace(kernel, source=moved / "main.cu")
    assert cache_name(elsewhere, "sm_90a") == cache_name(kernel, "sm_90a")


def test_a_hit_does_not_load_nvrtc(kernel):
    compile_kernel(kernel, "sm_90a")
    program = f"""
from pathlib import Path, PosixPath
from gemm_cli.kernels.compiler import Kernel, compile_kernel
assert compile_kernel({kernel!r}, "sm_90a").registers
assert "libnvrtc" not in Path("/proc/self/maps").read_text()
"""
    subprocess.run([sys.executable, "-c", program], cwd=KERNEL_SOURCES.parent, check=True)


def test_a_damaged_entry_is_compiled_again(kernel):
    binary = compile_kernel(kernel, "sm_90a")
    (entry,) = (cache.cache_folder() / "cubins").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert cached_kernel(kernel, "sm_90a") is None
    assert compile_kernel(kernel, "sm_90a").cubin == binary.cubin
    assert cached_kernel(kernel, "sm_90a").cubin == binary.cubin


def test_precompiled_kernels_need_no_cache(kernel, tmp_path, monkeypatch):
    binary = compile_kernel(kernel, "sm_90a")
    monkeypatch.setattr(cache, "PRECOMPILED", cache.cache_folder() / "cubins")
    monkeypatch.setenv("GEMM_CACHE", str(tmp_path / "empty"))
    assert cached_kernel(kernel, "sm_90a") == binary


def test_a_cache_that_cannot_be_written_stops_only_a_build(kernel, monkeypatch):
    monkeypatch.setenv("GEMM_CACHE", str(kernel.source / "below_a_file"))
    assert compile_kernel(kernel, "sm_90a").registers
    with pytest.raises(MachineError, match="set GEMM_CACHE"):
        precompile.build(precompile.TARGETS["sm_80"], print)


def test_many_compile_in_parallel_and_only_once(kernel):
    kernels = [replace(kernel, entry=f"reverse<{count}>") for count in (32, 64, 96)]
    compile_kernel(kernels[0], "sm_80")
    seen = []
    for _ in range(2):
        binaries = precompile.compile_all(kernels, "sm_80", lambda *counts: seen.append(counts))
        assert [binaries[each].shared_bytes for each in kernels] == [128, 256, 384]
    assert seen == [(1, 3), (2, 3), (3, 3)]
