// One step of one operand, on its way from global memory, through registers, to shared memory.
#pragma once

#include "common/types.cuh"
#include "common/window.cuh"
#include "ptx/load.cuh"

namespace gemm::simt {

// What one multiply-add takes of a row: a float, a double, two halves or four bytes of k.
template <class Element>
using Word = Choose<(sizeof(Element) < 4), uint32, Element>;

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

  using Piece = Vector<Word<Element>, run>;

  Window<Element> window;
  Piece pieces[count];

  // Starts the loads of the next step. What lies outside the window becomes zero.
  __device__ __forceinline__ void fetch() {
    const bool whole = window.aligned && window.rows >= Rows && window.depth >= Depth;
    if (window.k_major) {
      whole ? fetch_pieces<true, true>() : fetch_pieces<true, false>();
    } else {
      whole ? fetch_pieces<false, true>() : fetch_pieces<false, false>();
    }
    window.advance(Depth);
  }

  __device__ __forceinline__ void store(Word<Element>* panel) const {
    window.k_major ? store_pieces<true>(panel) : store_pieces<false>(panel);
  }

 private:
  // Where this thread's first piece starts, and how far it is to each next one. Neighbouring
  // threads take neighbouring pieces of a line.
  template <bool KMajor>
  struct Place {
    static constexpr int per_line = (KMajor ? words : Rows) / run, lines = Threads / per_line;
    static constexpr int more_rows = KMajor ? lines : 0, more_words = KMajor ? 0 : lines;
    int row = KMajor ? threadIdx.x / per_line : threadIdx.x % per_line * run;
    int word = KMajor ? threadIdx.x % per_line * run : threadIdx.x / per_line;
  };

  template <bool KMajor, bool Whole>
  __device__ __forceinline__ void fetch_pieces() {
    const Place<KMajor> place;
    const Element* source = window.at(place.row, place.word * word_depth);
    const int64 stride = place.lines * (KMajor ? 1 : word_depth) * window.leading;
#pragma unroll
    for (int p = 0; p < count; ++p, source += stride) {
      if constexpr (Whole && (KMajor || word_depth == 1)) {
        pieces[p] = *reinterpret_cast<const Piece*>(source);
      } else {
        // Element by element; or, where a word's elements lie in several lines, line by line.
        const int rows_left = window.rows - place.row - p * place.more_rows;
        const int depth_left = window.depth - (place.word + p * place.more_words) * word_depth;
#pragma unroll
        for (int k = 0; k < word_depth; ++k) {
          const Element* first = source + (KMajor ? k : k * window.leading);
          Vector<Element, run> line = {};
          if constexpr (Whole) line = *reinterpret_cast<const Vector<Element, run>*>(first);
#pragma unroll
          for (int i = 0; i < run; ++i) {
            const int along = KMajor ? i * word_depth : i;
            const bool inside = KMajor ? rows_left > 0 && along + k < depth_left
                                       : along < rows_left && k < depth_left;
            if constexpr (!Whole && word_depth > 1) {
              line[i] = from_bits<Element>(ptx::load_if(inside, first + along));  // there are many
            } else if (!Whole && inside) {
              line[i] = first[along];
            }
            insert(pieces[p][i], k, line[i]);
          }
        }
      }
    }
  }

  template <bool KMajor>
  __device__ __forceinline__ void store_pieces(Word<Element>* panel) const {
    const Place<KMajor> place;
    Word<Element>* destination = panel + place.word * pitch + place.row;
#pragma unroll
    for (int p = 0; p < count; ++p, destination += place.more_words * pitch + place.more_rows) {
      if constexpr (KMajor) {
#pragma unroll
        for (int i = 0; i < run; ++i) destination[i * pitch] = pieces[p][i];
      } else {
        *reinterpret_cast<Piece*>(destination) = pieces[p];
      }
    }
  }
};

}  // namespace gemm::simt
