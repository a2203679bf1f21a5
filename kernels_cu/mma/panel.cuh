// One step of one operand in shared memory: how it gets there, and how warps read it.
#pragma once

#include "common/types.cuh"
#include "common/window.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/matrix.cuh"

namespace gemm::mma {

// What an mma instruction takes in one operand register, or in two for a double.
template <class Element>
using Word = Choose<same<Element, double>, double, uint32>;

// A lane's share of 16 rows by 8 words of k: one `a` of ptx::mma, or two `b`s.
template <class Element>
using Fragment = Word<Element>[4];

template <class Element>
constexpr int fragment_depth = 8 * sizeof(Word<Element>) / sizeof(Element);

// cp.async cannot transpose, so a panel keeps the lines of its window: see common/window.cuh.
template <class Element, int Rows, int Depth, bool KMajor, bool IsX>
struct Panel {
  static constexpr int size = sizeof(Element);
  static constexpr int lines = KMajor ? Rows : Depth, line_length = KMajor ? Depth : Rows;
  static constexpr int bytes = Rows * Depth * size;

  // Whether each 16 bytes of the window's first step are aligned, and wholly in it or outside it.
  static __device__ __forceinline__ bool suits_wide_copies(const Window<Element>& window) {
    return window.aligned &&
           smaller(KMajor ? window.depth : window.rows, line_length) % (16 / size) == 0;
  }

  // Starts the copies of the window's first step, `Width` bytes at a time. What lies outside the
  // window becomes zero. There is no branch here, so the copies can go out between mmas.
  template <int Threads, int Width, int Unroll>
  static __device__ __forceinline__ void copy(char* panel, const Window<Element>& window) {
    constexpr int length = Width / size, copies_per_line = line_length / length;
    constexpr int lines_per_pass = Threads / copies_per_line;
    static_assert(Threads % copies_per_line == 0, "the threads must cover whole lines");
    const int line = threadIdx.x / copies_per_line, start = threadIdx.x % copies_per_line * length;
    if (lines_per_pass > lines && line >= lines) return;

    const int length_left = (KMajor ? window.depth : window.rows) - start;
    const int lines_left = length_left > 0 ? (KMajor ? window.rows : window.depth) - line : 0;
    const Element* source = window.first + line * window.leading + start;
#pragma unroll Unroll
    for (int pass = 0; pass < lines; pass += lines_per_pass) {
      char* destination = join(panel, offset(stored(line), start), offset(stored(pass), 0));
      if constexpr (Width == 16 || length == 1) {
        ptx::copy_async_if<Width>(destination, source, pass < lines_left);
      } else {
        const int valid_bytes = smaller(length, length_left) * size;
        ptx::copy_async_part(destination, source, pass < lines_left ? valid_bytes : 0);
      }
      source += lines_per_pass * window.leading;
    }
  }

  // The fragment at (warp_row + row, k). `row` and `k` are known at compile time.
  static __device__ __forceinline__ void load(Fragment<Element>& fragment, char* panel,
                                              int warp_row, int row, int k) {
    const int lane = threadIdx.x % 32, g = lane / 4, t = lane % 4;
    auto at = [&](int lane_row, int lane_k, int more_rows = 0, int more_k = 0) {
      return join(panel, place(warp_row + lane_row, lane_k), place(row + more_rows, k + more_k));
    };
    // A fragment has four quarters. `a` lists them rows first, and a pair of `b`s k first.
    auto quarter = [](int row_half, int k_half) {
      return IsX ? row_half + 2 * k_half : 2 * row_half + k_half;
    };

    if constexpr (size == 1 && !KMajor) {
      // ldmatrix transposes pairs of bytes, so a register gets two rows by two k; two such
      // registers, with their bytes sorted, are four k of either row.
      uint32 pairs[4];
      ptx::load_matrices<true>(pairs, at(0, lane));
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        fragment[quarter(0, h)] = __byte_perm(pairs[2 * h], pairs[2 * h + 1], 0x6420);
        fragment[quarter(1, h)] = __byte_perm(pairs[2 * h], pairs[2 * h + 1], 0x7531);
      }
    } else if constexpr (by_matrices) {
      const int row_half = IsX ? lane / 8 % 2 : lane / 16, k_half = IsX ? lane / 16 : lane / 8 % 2;
      const int line = lane % 8, first_row = 8 * row_half, first_k = 16 / size * k_half;
      ptx::load_matrices<!KMajor>(
          fragment, KMajor ? at(first_row + line, first_k) : at(first_row, first_k + line));
    } else {
      using Word = mma::Word<Element>;
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        Vector<Word, 2> rows;
        if constexpr (interleaved) {
          rows = *reinterpret_cast<const Vector<Word, 2>*>(at(2 * g, t, 0, 4 * h));
        } else {
          rows[0] = *reinterpret_cast<const Word*>(at(g, t, 0, 4 * h));
          rows[1] = *reinterpret_cast<const Word*>(at(g, t, 8, 4 * h));
        }
        fragment[quarter(0, h)] = rows[0];
        fragment[quarter(1, h)] = rows[1];
      }
    }
  }

  // Which of a fragment's 16 rows the instruction takes for its row `low + 8 * high`.
  static __device__ __forceinline__ int row_of(int low, int high) {
    return interleaved ? 2 * low + high : low + 8 * high;
  }

 private:
  static constexpr bool by_matrices = KMajor ? size <= 4 : size <= 2;
  // Where one access brings two neighbouring rows, they stand in for rows g and g + 8. Not so for
  // Y's doubles, which would have to change registers.
  static constexpr bool interleaved = !KMajor && size != 2 && (size != 8 || IsX);

  // The swizzle. In one cycle, ldmatrix reads 16 bytes from each of eight lines, and a plain load
  // 32 bytes from each of four. Such pieces would share their banks, so the number of the line (or
  // of the 128 bytes, if lines are shorter) is xored into their place within 128 bytes.
  static __device__ __forceinline__ int offset(int line, int element) {
    const uint32 plain = (line * line_length + element) * size;
    const uint32 number = plain / larger(128, line_length * size);
    return plain ^ (by_matrices ? number % 8 * 16 : number % 4 * 32);
  }

  static __device__ __forceinline__ int place(int row, int k) {
    return KMajor ? offset(row, k) : offset(k, row);
  }

  // The address of a sum of two places that have no bit in common. Written so, most of a constant
  // place folds into the instruction, and a few registers serve all addresses.
  static __device__ __forceinline__ char* join(char* panel, int varying, int constant) {
    return panel + (varying ^ (constant & 0x70)) + (constant & ~0x70);
  }

  // Lane t needs k = 4t to 4t + 3 of bytes, and gets lines 2t and 2t + 1 of each matrix. So of
  // every 16 lines, those of k = 0, 1, 4, 5, 8, 9, 12, 13 are stored first.
  static __device__ __forceinline__ int stored(int line) {
    return size == 1 && !KMajor ? (line & ~14) | (line & 12) >> 1 | (line & 2) << 2 : line;
  }
};

}  // namespace gemm::mma
