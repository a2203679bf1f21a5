// Wide stores to columns of any alignment, by one warp and with no barrier. Each column passes
// through shared memory, where it starts as far from a multiple of 16 bytes as it does in C.
#pragma once

#include "common/types.cuh"

namespace gemm::wgmma {

// Up to `Length` elements of each of eight columns. Use: `put`, and then `store`.
template <class Element, int Length>
struct Lines {
  static constexpr int size = sizeof(Element), pitch = Length * size + 16, bytes = 8 * pitch;

  char* staging;
  Element* first;
  int64 leading;
  int lane;

  // Lane 4g + t has elements 2t and 2t + 1 of every eight in column g: `value(i)` is its i-th.
  template <class Value>
  __device__ __forceinline__ void put(Value value) const {
    Element* line = staged(lane / 4) + lane % 4 * 2;
#pragma unroll
    for (int i = 0; i < Length / 4; ++i) line[i / 2 * 8 + i % 2] = value(i);
  }

  // `columns` and `length` say how much of it exists.
  __device__ __forceinline__ void store(int columns, int length) const {
    using Unit = Vector<uint32, 4>;
    constexpr int count = 16 / size;
    length = smaller(length, Length);
    __syncwarp();
    // Eight lanes take each 128 bytes of memory.
#pragma unroll
    for (int pass = 0; pass < 2; ++pass) {
      const int column = lane / 8 + 4 * pass, end = column < columns ? length * size : 0;
      char* to = reinterpret_cast<char*>(first + column * leading);
      const char* from = reinterpret_cast<const char*>(staged(column));
      const int start = lane % 8 * 16 - int(reinterpret_cast<uint64>(to) % 128);
#pragma unroll
      for (int i = 0; i <= divide_up(Length * size, 128); ++i) {
        const int place = start + 128 * i;
        if ((i > 0 || place >= 0) && place + 16 <= end) {
          *reinterpret_cast<Unit*>(to + place) = *reinterpret_cast<const Unit*>(from + place);
        }
      }
    }
    // What lies before a column's first whole unit, and after its last.
    const int column = lane / 4, head = smaller((16 - shift(column)) % 16 / size, length);
    const int tail = head + ((length - head) & -count);
    if (column < columns && (head > 0 || tail < length)) {
      Element* to = first + column * leading;
      const Element* from = staged(column);
#pragma unroll
      for (int i = 0; i < count; i += 4) {
        const int place = i + lane % 4;
        if (place < head) to[place] = from[place];
        if (tail + place < length) to[tail + place] = from[tail + place];
      }
    }
    __syncwarp();
  }

 private:
  __device__ __forceinline__ uint32 shift(int column) const {
    return reinterpret_cast<uint64>(first + column * leading) % 16;
  }

  __device__ __forceinline__ Element* staged(int column) const {
    return reinterpret_cast<Element*>(staging + column * pitch + shift(column));
  }
};

}  // namespace gemm::wgmma
