// WMMA. A fragment's layout is left open by CUDA; here the lanes hold equal runs, row by row.
#pragma once

#include "cuda_bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

namespace detail {

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

template <class Element>
struct Traits;
#define EMULATOR_ELEMENT(Element, Held, name)                    \
  template <>                                                    \
  struct Traits<Element> {                                       \
    using Stored = Held;                                         \
    static constexpr emulator::Type type = emulator::Type::name; \
  };
// clang-format off
EMULATOR_ELEMENT(half, half, f16) EMULATOR_ELEMENT(nv_bfloat16, nv_bfloat16, bf16)
EMULATOR_ELEMENT(precision::tf32, float, tf32) EMULATOR_ELEMENT(float, float, f32)
EMULATOR_ELEMENT(signed char, signed char, s8) EMULATOR_ELEMENT(unsigned char, unsigned char, u8)
EMULATOR_ELEMENT(int, int, s32) EMULATOR_ELEMENT(double, double, f64)
// clang-format on
#undef EMULATOR_ELEMENT

    // Calls `move(the lane's element, its place in memory)`. All lanes meet before and after.
    template <class Fragment, class Stored, class Move>
    void transfer(Fragment& part, Stored* matrix, unsigned leading, bool by_rows,
                  emulator::Site site, Move move) {
  assert(size_t(matrix) % 16 == 0 && leading * sizeof(Stored) % 16 == 0);
  __syncwarp(~0u, site);
  for (int i = 0; i < part.num_elements; ++i) {
    const size_t index = emulator::lane() * part.num_elements + i;
    const size_t row = index / part.columns, column = index % part.columns;
    move(part.x[i], matrix[by_rows ? row * leading + column : column * leading + row]);
  }
  __syncwarp(~0u, site);
}

}  // namespace detail

template <class Use, int M, int N, int K, class Element, class Layout = void>
struct fragment {
  using element_type = typename detail::Traits<Element>::Stored;
  using storage_element_type = element_type;
  static constexpr int rows = detail::same<Use, matrix_b> ? K : M;
  static constexpr int columns = detail::same<Use, matrix_a> ? K : N;
  static constexpr int num_elements = rows * columns / 32, num_storage_elements = num_elements;
  static constexpr layout_t layout =
      detail::same<Layout, row_major> ? mem_row_major : mem_col_major;

  element_type x[num_elements];
};

template <class Fragment>
void fill_fragment(Fragment& part, const typename Fragment::element_type& value) {
  for (auto& element : part.x) element = value;
}

template <class Fragment>
void load_matrix_sync(Fragment& part, const typename Fragment::element_type* matrix,
                      unsigned leading, layout_t layout = Fragment::layout, EMULATOR_SITE) {
  detail::transfer(part, matrix, leading, layout == mem_row_major, site,
                   [](auto& held, const auto& stored) { held = stored; });
}

template <class Fragment>
void store_matrix_sync(typename Fragment::element_type* matrix, const Fragment& part,
                       unsigned leading, layout_t layout, EMULATOR_SITE) {
  detail::transfer(part, matrix, leading, layout == mem_row_major, site,
                   [](const auto& held, auto& stored) { stored = held; });
}

template <int M, int N, int K, class Input, class Sum, class LayoutA, class LayoutB>
void mma_sync(fragment<accumulator, M, N, K, Sum>& d,
              const fragment<matrix_a, M, N, K, Input, LayoutA>& a,
              const fragment<matrix_b, M, N, K, Input, LayoutB>& b,
              const fragment<accumulator, M, N, K, Sum>& c, EMULATOR_SITE) {
  emulator::wmma({detail::Traits<Input>::type, detail::Traits<Sum>::type, M, N, K}, d.x, a.x, b.x,
                 c.x, site);
}

// To nearest, with ties away from zero.
inline float __float_to_tf32(float value) {
  return isfinite(value) ? __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffu) : value;
}

}  // namespace nvcuda::wmma
