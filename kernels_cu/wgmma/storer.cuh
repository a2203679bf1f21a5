// A warp that serves one consumer: it offers slots, with the old C in them where beta needs it,
// and has the copy engine store them once they are filled. That takes hundreds of cycles for each
// slot, which the consumer spends on the next.
#pragma once

#include "ptx/load.cuh"
#include "wgmma/slots.cuh"

namespace gemm::wgmma {

template <class P>
struct Storer {
  using Out = typename P::Out;
  using Ring = Slots<P>;

  Ring slots;
  const Parameters<typename P::Scalar>& parameters;
  const ptx::TensorMap& c_map;
  bool has_retired = false;

  // At the start of a tile, so that its main loop hides the wait for memory.
  __device__ __forceinline__ void prepare(const Work& work) {
    if (has_retired) return;
    // Slices come last. They leave through the same memory, so they are offered an empty ring.
    has_retired = work.partial >= 0;
    if (!has_retired && !parameters.epilogue.changes_nothing()) stage_biases(work);
    if (!ptx::is_elected()) return;
    ptx::wait_for_stores<0>();
    if (has_retired) return ptx::arrive(slots.offered());
    Ring ahead = slots;
#pragma unroll 1
    for (int chunk = 0; chunk < Ring::chunks; ++chunk, ahead.cursor.advance()) {
      if (chunk < Ring::count) {
        offer(ahead, chunk, work);
      } else if (parameters.epilogue.beta != 0) {
        for_each_box(chunk, work, [&](int inner, int outer, int) {
          ptx::prefetch_box(&c_map, inner, outer, work.batch);
        });
      }
    }
  }

  __device__ __forceinline__ void store(const Work& work) {
    if (has_retired) return;
#pragma unroll 1
    for (int chunk = 0; chunk < Ring::chunks; ++chunk, slots.cursor.advance()) {
      if (!ptx::is_elected()) continue;
      ptx::wait(slots.filled(), slots.cursor.parity);
      ptx::fence_async_proxy();  // through the barrier, it orders the consumer's writes too
      for_each_box(chunk, work, [&](int inner, int outer, int offset) {
        ptx::store_box(&c_map, inner, outer, work.batch, slots.memory() + offset);
      });
      ptx::commit_stores();
      // To wait for this store would hold up the next, so that is only for a slot that is urgent.
      const bool is_urgent = Ring::count == 1 || parameters.epilogue.beta != 0;
      const int next = chunk + Ring::count - !is_urgent;
      if (next < Ring::count || next >= Ring::chunks) continue;
      is_urgent ? ptx::wait_for_stores<0>() : ptx::wait_for_stores<1>();
      Ring emptied = slots;
      if (!is_urgent) emptied.cursor.skip(Ring::count - 1);
      offer(emptied, next, work);
    }
    __syncwarp();  // the consumer has read its biases
  }

 private:
  // Without a bias they are zeros.
  __device__ __forceinline__ void stage_biases(const Work& work) const {
    const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
    const int lane = threadIdx.x % 32;
    const int row = lane + (parameters.swapped ? work.y : work.x + P::first_row(slots.consumer, 0));
    const int rows_left = bias ? parameters.c.m - row : 0;
    Bits<Out> bits[Ring::bias_count / 32];
#pragma unroll
    for (int i = 0; i < Ring::bias_count; i += 32) {
      bits[i / 32] = ptx::load_if(i < rows_left, bias + row + i);
    }
#pragma unroll
    for (int i = 0; i < Ring::bias_count; i += 32) {
      slots.biases()[lane + i] = widen(from_bits<Out>(bits[i / 32]));
    }
    __syncwarp();
  }

  __device__ __forceinline__ void offer(const Ring& slot, int chunk, const Work& work) const {
    if (parameters.epilogue.beta == 0) return ptx::arrive(slot.offered());
    ptx::arrive_expecting(slot.offered(), 64 * width_of(chunk) * sizeof(Out));
    for_each_box(chunk, work, [&](int inner, int outer, int offset) {
      ptx::load_box(slot.memory() + offset, &c_map, inner, outer, work.batch, slot.offered());
    });
  }

  __device__ static int width_of(int chunk) {
    return smaller(Ring::width, P::tile_y - chunk % Ring::strip_chunks * Ring::width);
  }

  // `visit` gets a box's coordinates in C and its place in a slot.
  template <class Visit>
  __device__ __forceinline__ void for_each_box(int chunk, const Work& work, Visit visit) const {
    const int x = work.x + P::first_row(slots.consumer, chunk / Ring::strip_chunks);
    const int y = work.y + chunk % Ring::strip_chunks * Ring::width;
    const bool swapped = parameters.swapped;
    // A box has all of a slot's lines, or else 32: a line's worth of floats, or a short chunk's Y.
    constexpr bool is_cut = sizeof(Out) == 4 || !Ring::has_whole_chunks;
    visit(swapped ? y : x, swapped ? x : y, 0);
    if (!is_cut || swapped || width_of(chunk) < Ring::width) return;
    sizeof(Out) == 4 ? visit(x + 32, y, 32 * row_bytes) : visit(x, y + 32, 32 * row_bytes);
  }
};

}  // namespace gemm::wgmma
