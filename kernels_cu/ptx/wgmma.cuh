// Hopper's warpgroup matrix instructions: d (64 x N) = a (64 x 32 bytes) * b (N x 32 bytes) + d.
#pragma once

#include "common/types.cuh"

namespace gemm::ptx {

// Before a warpgroup's first wgmma, and whenever other code has touched the registers it uses.
__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the `Pending` latest groups.
template <int Pending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from moving uses of these registers across a fence or a wait.
template <class Scalar, int Count>
__device__ __forceinline__ void pin(Scalar (&registers)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if constexpr (same<Scalar, float>) {
      asm volatile("" : "+f"(registers[i])::"memory");
    } else {
      asm volatile("" : "+r"(registers[i])::"memory");
    }
  }
}

// Every thread of a warpgroup gives up, or takes, registers until it has `Count`.
template <int Count>
__device__ __forceinline__ void release_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}
template <int Count>
__device__ __forceinline__ void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

// The parts of the instruction's text that depend on the input type. Only 16-bit operands in
// shared memory can be transposed.
template <class Input, bool TransposeA, bool TransposeB>
struct Spelling;
template <bool A, bool B>
struct Spelling<half, A, B> {
  static constexpr char types[] = "k16.f32.f16.f16";
  static constexpr char flags[] = {',', '1', ',', '1', ',', '0' + A, ',', '0' + B, 0};
  static constexpr char register_flags[] = ",1,1,0";
};
template <bool A, bool B>
struct Spelling<bfloat16, A, B> : Spelling<half, A, B> {
  static constexpr char types[] = "k16.f32.bf16.bf16";
};
template <>
struct Spelling<tf32, false, false> {
  static constexpr char types[] = "k8.f32.tf32.tf32", flags[] = ",1,1", register_flags[] = ",1,1";
};
template <>
struct Spelling<e4m3, false, false> {
  static constexpr char types[] = "k32.f32.e4m3.e4m3", flags[] = ",1,1", register_flags[] = ",1,1";
};
template <>
struct Spelling<int8, false, false> {
  static constexpr char types[] = "k32.s32.s8.s8", flags[] = " ", register_flags[] = " ";
};

// Inline PTX must name every register, so the preprocessor writes one overload for each N.
// clang-format off
#define GEMM_NAMES_8 "%0,%1,%2,%3,%4,%5,%6,%7"
#define GEMM_NAMES_16 GEMM_NAMES_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define GEMM_NAMES_32 GEMM_NAMES_16 \
  ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define GEMM_NAMES_48 GEMM_NAMES_32 \
  ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define GEMM_NAMES_64 GEMM_NAMES_48 \
  ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define GEMM_NAMES_80 GEMM_NAMES_64 \
  ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define GEMM_NAMES_96 GEMM_NAMES_80 \
  ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define GEMM_NAMES_128 GEMM_NAMES_96 \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define GEMM_BIND_8(c, i) c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3]), \
                          c(d[i + 4]), c(d[i + 5]), c(d[i + 6]), c(d[i + 7])
#define GEMM_BIND_16(c, i) GEMM_BIND_8(c, i), GEMM_BIND_8(c, i + 8)
#define GEMM_BIND_32(c, i) GEMM_BIND_16(c, i), GEMM_BIND_16(c, i + 16)
#define GEMM_BIND_48(c, i) GEMM_BIND_32(c, i), GEMM_BIND_16(c, i + 32)
#define GEMM_BIND_64(c, i) GEMM_BIND_48(c, i), GEMM_BIND_16(c, i + 48)
#define GEMM_BIND_80(c, i) GEMM_BIND_64(c, i), GEMM_BIND_16(c, i + 64)
#define GEMM_BIND_96(c, i) GEMM_BIND_80(c, i), GEMM_BIND_16(c, i + 80)
#define GEMM_BIND_128(c, i) GEMM_BIND_96(c, i), GEMM_BIND_32(c, i + 96)

#define GEMM_FRAGMENT(A0, A1, A2, A3) "{%" #A0 ", %" #A1 ", %" #A2 ", %" #A3 "}"
#define GEMM_BIND_FRAGMENT(i) "r"(a[i][0]), "r"(a[i][1]), "r"(a[i][2]), "r"(a[i][3])

#define GEMM_ADVANCE(name, BY)                                                                    \
  " mov.b64 {low, high}, " #name "; add.u32 low, low, %" #BY "; mov.b64 " #name ", {low, high};"
#define GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, a)                                             \
  " wgmma.mma_async.sync.aligned.m64n" #N "%" #TYPES " {" GEMM_NAMES_##count "}, " a ", b,"       \
  " p %" #FLAGS "; setp.eq.b32 p, 0, 0;" GEMM_ADVANCE(b, B_BY)
#define GEMM_START(ACCUMULATE, B)                                                                 \
  "{ .reg .pred p; .reg .b32 low, high; .reg .b64 a, b;"                                          \
  " setp.ne.b32 p, %" #ACCUMULATE ", 0; mov.b64 b, %" #B ";"

// Four instructions, as one statement: the compiler takes its time over each register that a
// statement names. `b` is a descriptor of shared memory, which grows by `BBy` for each instruction;
// `a` is another, or fragments in registers. Without `accumulate`, the first overwrites d.
// The trailing numbers are those of the operands after d.
#define GEMM_WGMMA(Scalar, c, N, count, TYPES, FLAGS, ACCUMULATE, B, B_BY,                        \
                   A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13, A14, A15)          \
  template <class Input, bool TransposeA, bool TransposeB, int ABy, int BBy>                      \
  __device__ __forceinline__ void four_wgmmas(Scalar (&d)[count], uint64 a, uint64 b,             \
                                              bool accumulate) {                                  \
    using Text = Spelling<Input, TransposeA, TransposeB>;                                         \
    asm volatile(GEMM_START(ACCUMULATE, B) " mov.b64 a, %" #A0 ";"                                \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, "a") GEMM_ADVANCE(a, A1)              \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, "a") GEMM_ADVANCE(a, A1)              \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, "a") GEMM_ADVANCE(a, A1)              \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, "a") " }"                             \
                 : GEMM_BIND_##count(c, 0)                                                        \
                 : "C"(Text::types), "C"(Text::flags), "r"(int(accumulate)), "l"(b), "n"(BBy),    \
                   "l"(a), "n"(ABy));                                                             \
  }                                                                                               \
  template <class Input, int BBy>                                                                 \
  __device__ __forceinline__ void four_wgmmas(Scalar (&d)[count], const uint32 (&a)[4][4],        \
                                              uint64 b, bool accumulate) {                        \
    using Text = Spelling<Input, false, false>;                                                   \
    asm volatile(GEMM_START(ACCUMULATE, B)                                                        \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, GEMM_FRAGMENT(A0, A1, A2, A3))        \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, GEMM_FRAGMENT(A4, A5, A6, A7))        \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, GEMM_FRAGMENT(A8, A9, A10, A11))      \
                 GEMM_PRODUCT(N, count, TYPES, FLAGS, B_BY, GEMM_FRAGMENT(A12, A13, A14, A15))    \
                 " }"                                                                             \
                 : GEMM_BIND_##count(c, 0)                                                        \
                 : "C"(Text::types), "C"(Text::register_flags), "r"(int(accumulate)), "l"(b),     \
                   "n"(BBy), GEMM_BIND_FRAGMENT(0), GEMM_BIND_FRAGMENT(1), GEMM_BIND_FRAGMENT(2), \
                   GEMM_BIND_FRAGMENT(3));                                                        \
  }
#define GEMM_WGMMAS(...) GEMM_WGMMA(float, "+f", __VA_ARGS__) GEMM_WGMMA(int, "+r", __VA_ARGS__)

GEMM_WGMMAS(16, 8, 8, 9, 10, 11, 12,
            13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28)
GEMM_WGMMAS(32, 16, 16, 17, 18, 19, 20,
            21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36)
GEMM_WGMMAS(64, 32, 32, 33, 34, 35, 36,
            37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52)
GEMM_WGMMAS(96, 48, 48, 49, 50, 51, 52,
            53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68)
GEMM_WGMMAS(128, 64, 64, 65, 66, 67, 68,
            69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84)
GEMM_WGMMAS(160, 80, 80, 81, 82, 83, 84,
            85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100)
GEMM_WGMMAS(192, 96, 96, 97, 98, 99, 100,
            101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116)
GEMM_WGMMAS(256, 128, 128, 129, 130, 131, 132,
            133, 134, 135, 136, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148)
// clang-format on

}  // namespace gemm::ptx
