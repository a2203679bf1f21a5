// One step of one operand, on its way from global memory, through registers, to shared memory.
#pragma once

#include "common/types.cuh"
#include "common/window.cuh"

namespace gemm::simt {

// What one multiply-add takes of a row: a float, a double, two halves or four bytes of k.
template <class Element, bool Packed = (sizeof(Element) < 4)>
struct WordOf {
  using Type = Element;
};
template <class Element>
struct WordOf<Element, true> {
  using Type = uint32;
};
template <class Element>
using Word = typename WordOf<Element>::Type;

// Sets element k of a word. They must come in order.
template <class Element>
__device__ __forceinline__ void insert(Word<Element>& word, int k, Element element) {
  if constexpr (same<Element, half>) {
    word = (k ? word : 0) | uint32(element.bits) << 16 * k;
  } else if constexpr (same<Element, int8>) {
    word = (k ? word : 0) | uint32(uint8(element)) << 8 * k;
  } else {
    word = element;
  }
}

// In shared memory, rows always run along memory, so that a thread reads several at once. Each
// thread moves pieces of 16 bytes: `run` words that are neighbours in global memory, which means
// along k for a k-major operand and along the rows otherwise.
template <class Element, int Rows, int Depth, int Threads>
struct Panel {
  static constexpr int word_depth = sizeof(Word<Element>) / sizeof(Element);
  static constexpr int words = Depth / word_depth, run = 16 / sizeof(Word<Element>);
  // The padding spreads the transposing stores of a k-major operand over the banks.
  static constexpr int pitch = Rows + run, size = words * pitch;
  static constexpr int count = Rows * words / run / Threads;
  static_assert(count * run * Threads == Rows * words, "every thread moves as many pieces");
  static_assert(Threads % (larger(Rows, words) / run) == 0, "the threads must cover whole lines");

  Window<Element> window;
  Vector<Word<Element>, run> pieces[count];

  // Starts the loads of the next step. What lies outside the window becomes zero.
  __device__ __forceinline__ void fetch() {
    const bool whole = window.aligned && window.rows >= Rows && window.depth >= Depth;
    if (window.k_major) {
      whole ? fetch_whole<true>() : fetch_elements<true>();
    } else {
      whole ? fetch_whole<false>() : fetch_elements<false>();
    }
    window.advance(Depth);
  }

  __device__ __forceinline__ void store(Word<Element>* panel) const {
#pragma unroll
    for (int p = 0; p < count; ++p) {
      if (window.k_major) {
#pragma unroll
        for (int i = 0; i < run; ++i) {
          panel[(word<true>(p) + i) * pitch + row<true>(p)] = pieces[p][i];
        }
      } else {
        Word<Element>* first = panel + word<false>(p) * pitch + row<false>(p);
        *reinterpret_cast<Vector<Word<Element>, run>*>(first) = pieces[p];
      }
    }
  }

 private:
  // Where this thread's piece p starts. Neighbouring threads take neighbouring pieces of a line.
  template <bool KMajor>
  static __device__ __forceinline__ int row(int p) {
    constexpr int per_line = (KMajor ? words : Rows) / run;
    return KMajor ? threadIdx.x / per_line + p * (Threads / per_line)
                  : threadIdx.x % per_line * run;
  }
  template <bool KMajor>
  static __device__ __forceinline__ int word(int p) {
    constexpr int per_line = (KMajor ? words : Rows) / run;
    return KMajor ? threadIdx.x % per_line * run
                  : threadIdx.x / per_line + p * (Threads / per_line);
  }

  template <bool KMajor>
  __device__ __forceinline__ void fetch_whole() {
#pragma unroll
    for (int p = 0; p < count; ++p) {
      const Element* source = window.at(row<KMajor>(p), word<KMajor>(p) * word_depth);
      if constexpr (KMajor || word_depth == 1) {
        pieces[p] = *reinterpret_cast<const Vector<Word<Element>, run>*>(source);
      } else {
        // A word gathers its elements from several lines.
#pragma unroll
        for (int k = 0; k < word_depth; ++k) {
          const auto line = *reinterpret_cast<const Vector<Element, run>*>(source);
#pragma unroll
          for (int i = 0; i < run; ++i) insert(pieces[p][i], k, line[i]);
          source += window.leading;
        }
      }
    }
  }

  template <bool KMajor>
  __device__ __forceinline__ void fetch_elements() {
#pragma unroll
    for (int p = 0; p < count; ++p) {
#pragma unroll
      for (int n = 0; n < run * word_depth; ++n) {
        const int r = row<KMajor>(p) + (KMajor ? 0 : n / word_depth);
        const int k = word<KMajor>(p) * word_depth + (KMajor ? n : n % word_depth);
        const bool inside = r < window.rows && k < window.depth;
        insert(pieces[p][n / word_depth], n % word_depth, inside ? *window.at(r, k) : Element{});
      }
    }
  }
};

}  // namespace gemm::simt
