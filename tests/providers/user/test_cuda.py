"""Users' CUDA files, in the styles that people write them."""

from dataclasses import replace

import pytest

from gemm_cli.errors import InputError, UnsupportedError
from gemm_cli.kernels import nvrtc
from gemm_cli.problem import KINDS, Problem
from gemm_cli.providers import user
from gemm_cli.providers.user import cuda
from gemm_cli.resources import KERNEL_SOURCES
from gemm_cli.settings import KernelFile, Settings

NAIVE = (KERNEL_SOURCES / "examples" / "naive.cu").read_text()
LAUNCH = "// gemm: --block 16,16 --tile 16,16\n"
PARAMETERS = (
    "int m, int n, int k, float alpha, const float* a, const float* b, float beta, float* c"
)

HEADER = """#pragma once
#include <cstdlib>
#include <iostream>
#define BOTH __host__ __device__ inline
#define CHECK(call) do { \\
    if (call) exit(1); } while (0)
inline void report(cudaError_t error) { std::cerr << "}" << error; }
BOTH float product(float x, float y) { return x * y; }
constexpr int ceiling(int x, int y) { return (x + y - 1) / y; }
"""
TUTORIAL = """#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdint.h>
#include <chrono>
#include <vector>
#include "common.h"
using namespace std;
using namespace std::chrono;
using std::cout;
typedef unsigned long long uint64_t;
std::vector<float> A;
const std::vector<int> sizes = {128, 1'024};
struct Timer { cudaEvent_t start; Timer() : start{} { cudaEventCreate(&start); } };
struct Place { uint row, column; };

__global__ void fill(float* values, int count) { curand_init(count); }

// gemm: --block 256 --tile 16,16 --swap-grid
/* gemm: --order row --transpose nn */
template <const uint SIDE>
__global__ void __launch_bounds__(SIDE * SIDE) gemm(size_t M, size_t N, size_t K, float alpha,
    const float* __restrict__ A, const float* __restrict__ B, float beta, float* C) {
  static_assert(ceiling(SIDE, 16) == 1);
  const Place at{blockIdx.y * SIDE + threadIdx.x / SIDE, blockIdx.x * SIDE + threadIdx.x % SIDE};
  if (at.row >= M || at.column >= N) return;
  float sum = START;
#pragma unroll 2
  for (uint64_t i = 0; i < K; ++i) sum += product(A[at.row * K + i], B[i * N + at.column]);
  C[at.row * N + at.column] = alpha * sum + beta * C[at.row * N + at.column];
}

int main() {
  cout << '{' << R"x(")} )x";  // })
}
void run() {
#pragma omp parallel for
  for (int size : sizes) gemm<16><<<1, 256>>>(size, size, size, 1, 0, 0, 0, 0);
}
"""
GENERIC = """// gemm: --block 16,16 --tile 16,16
namespace mine {
template <typename T>
__global__ void generic(int m, int n, int k, T alpha, const T* a, const T* b, T beta, T* c) {
  const int row = blockIdx.x * 16 + threadIdx.x, column = blockIdx.y * 16 + threadIdx.y;
  if (row >= m || column >= n) return;
  T sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row + i * m] * b[i + column * k];
  c[row + column * m] = alpha * sum + beta * c[row + column * m];
}
}
"""


def load(file, kind="sgemm"):
    return cuda.load_source(file, KINDS[kind], "sm_90a")


def empty(name="mine", parameters=PARAMETERS, body=""):
    return f"__global__ void {name}({parameters}) {{{body}}}\n"


@pytest.mark.parametrize("order", ["row", "col"])
def test_a_tutorials_file_saved_on_windows(device, save, check_product, order):
    header = save(HEADER.replace("\n", "\r\n").encode("utf-8-sig"), "include/common.h")
    file = save(
        TUTORIAL.replace("\n", "\r\n").encode("utf-8-sig") + b"// caf\xe9 in Latin-1",
        name="gemm<16>",
        defines=("START=0",),
        include_folders=(header.path.parent,),
    )
    call = check_product(device, file, order=order)
    assert ("swapped" in call.detail) == (order == "col")


def test_a_type_parameter_follows_the_kind(device, save, check_product):
    check_product(device, save(GENERIC), "dgemm")
    assert load(save(GENERIC), "sgemm").kernel.entry == "mine::generic<float>"


@pytest.mark.parametrize(
    ("header", "use"),
    [
        ("cuda_bf16.h", "*c = __bfloat162float(__float2bfloat16(*a));"),
        ("cuda_fp8.h", "*c = float(__nv_fp8_e4m3(*a));"),
        ("cstdio", 'printf("%d", std::min(m, n));'),
        ("cmath", "*c = std::fma(*a, *b, INFINITY) + FLT_MAX;"),
        ("type_traits", "static_assert(std::is_same_v<decltype(m), int32_t>);"),
        ("cooperative_groups.h", "cooperative_groups::this_thread_block().sync();"),
        ("torch/extension.h", "assert(c != NULL);"),
    ],
)
def test_usual_headers(save, header, use):
    assert load(save(f"#include <{header}>\n{LAUNCH}{empty(body=use)}")).name == "mine"


def test_an_edit_to_a_header_is_seen(save):
    source = f'#include "value.h"\n{LAUNCH}{empty(body="*c = value;")}'
    cubins = set()
    for value in (1, 2):
        save(f"constexpr float value = {value};", "value.h")
        cubins.add(load(save(source, shared_bytes=value)).binary.cubin)
    assert len(cubins) == 2


def test_each_kernel_has_its_own_comment_or_the_first(save):
    source = LAUNCH + empty("first") + "// gemm: --block 64 --tile 8,8\n" + empty("second")
    file = save(source + empty("third"))
    blocks = [load(replace(file, name=name)).options.block for name in ("first", "second", "third")]
    assert blocks == [(16, 16), (64,), (16, 16)]
    assert load(replace(file, name="second", block=(32,))).options.block == (32,)


def test_both_branches_of_a_conditional_may_open_a_bracket(save):
    body = "\n#ifdef WIDE\nif (m) {\n#else\nif (n) {\n#endif\n}"
    assert load(save(LAUNCH + empty(body=body) + "void host() { new Thing; }")).name == "mine"


def test_a_macro_may_write_the_kernel(save):
    source = f"{LAUNCH}#define MAKE(name) {empty('name')}MAKE(made)\nint x;"
    assert len(load(save(source, name="made")).signature) == 8


def test_kernels_of_one_name_get_rows_of_their_own(emulator, save):
    old, new = save(LAUNCH + empty(), "old.cu"), save(LAUNCH + empty(), "new.cu")
    settings = Settings(kernel_files=(old, new, replace(new, block=(8,)), save(NAIVE)))
    candidates = user.candidates(emulator, Problem(KINDS["sgemm"], "nn", 1, 1, 1), settings)
    assert [each.name for each in candidates] == [
        "old.cu:mine",
        "new.cu:mine",
        "new.cu:mine#2",
        "naive",
    ]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (LAUNCH + "int main() {\n}\n" + empty(body="oops;"), {}, r'mine.cu\(4\): error: .*"oops"'),
        (LAUNCH + empty()[:-2], {}, "mine.cu:2: this declaration never closes"),
        ("\nint main() {\n" + empty(), {}, "mine.cu:2: this declaration never closes"),
        ('#include "lost.h"\n' + LAUNCH + empty(), {}, r"mine.cu\(1\).*lost.h"),
        (empty(), {}, "needs --block"),
        (empty(), {"block": (64, 32), "tile": (1, 1)}, "2048 threads"),
        (LAUNCH + empty(body="extern __shared__ float s[]; *c = *s;"), {}, "needs --smem"),
        ("\n// gemm: --blok 1\n" + empty(), {}, "mine.cu:2: .*--blok"),
        ("// gemm: --tile 16\n" + empty(), {}, "--tile: '16' is not 2 positive"),
        ("// gemm: --kind xgemm\n" + empty(), {}, "--kind: 'xgemm' is not among"),
        ("", {}, "has no kernel"),
        (empty("one") + empty("two"), {}, r"several kernels \(one, two\)"),
        (empty(), {"name": "yours"}, "no kernel yours: it has mine"),
        ("template <int BM, int BN>" + empty(), {}, "mine<BM, BN>"),
        (empty().encode("utf-16"), {}, "save it as UTF-8"),
        (LAUNCH + empty(parameters="float* a, int n"), {}, r"2 parameters.*\(int m, int n"),
        (
            LAUNCH + empty(parameters=PARAMETERS.replace("float alpha", "int alpha")),
            {},
            r"parameter 4 \(alpha\) is int, not float",
        ),
        (b"\x7fELF" + bytes(100), {"file": "mine.cubin"}, "not a whole cubin"),
        (NAIVE, {"file": "mine.txt"}, "must end in .cu"),
    ],
)
def test_bad_files_are_explained(save, bind, source, options, message):
    with pytest.raises(InputError, match=message):
        bind(save(source, **options))


@pytest.mark.parametrize(
    ("comment", "problem", "reason"),
    [
        ("", {"kind": "hgemm"}, r"\(a\) is float\*, not const half\*"),
        ("", {"batch": 2}, "cannot express a batch"),
        ("", {"epilogue": "relu"}, "cannot express a bias or an epilogue"),
        ("", {"ldb": 40}, "cannot express leading dimensions"),
        ("", {"n": 16 * 65_535 + 1}, "65536 blocks along y"),
        ("--swap-grid", {"m": 16 * 65_535 + 1}, "65536 blocks along y"),
        ("--smem 300000", {}, "300000 bytes of shared memory"),
        ("--kind tf32gemm", {}, "only tf32gemm"),
        ("--transpose nn,tn", {"transpose": "nt"}, "only --transpose nn,tn"),
        ("--multiple 1,1,8", {"k": 12}, "k to be a multiple of 8"),
    ],
)
def test_problems_that_a_kernel_cannot_take(save, bind, comment, problem, reason):
    with pytest.raises(UnsupportedError, match=reason):
        bind(save(f"{LAUNCH}{empty()}// gemm: {comment}"), **problem)


@pytest.fixture(params=["cubin", "ptx"])
def binary(request, save, device):
    if request.param == "cubin":
        architecture = device.target.architecture
        image = cuda.load_source(save(NAIVE), KINDS["sgemm"], architecture).binary.cubin
    else:
        program = nvrtc._call("CreateProgram", NAIVE.encode(), b"naive.cu", 0, [], [])
        nvrtc._call("CompileProgram", program, 1, [b"--gpu-architecture=compute_75"])
        image = nvrtc._fetch(program, "PTX").rstrip(b"\0")
    return save(image, f"mine.{request.param}", name="naive", block=(32, 8), tile=(32, 8))


def test_binaries_run_on_a_gpu_only(device, device_name, binary, check_product):
    if device_name == "cpu":
        with pytest.raises(UnsupportedError):
            check_product(device, binary)
    else:
        check_product(device, binary, lda=24)


def test_a_binarys_parameters_are_checked(binary, bind):
    with pytest.raises(UnsupportedError, match=r"parameter 4 \(alpha\) is .*, not double"):
        bind(binary, "dgemm")


def test_a_truncated_cubin_never_reaches_the_driver(save, bind):
    image = load(save(NAIVE)).binary.cubin
    with pytest.raises(InputError, match="not a whole cubin"):
        bind(save(image[:-8], "mine.cubin"))


def test_a_missing_file(bind, tmp_path):
    with pytest.raises(InputError, match="is not a file"):
        bind(KernelFile(tmp_path / "absent.cu"))
