// How a narrow tile's few sums leave: straight from registers. Such a kernel is short, so
// every instruction after its main loop shows.
#pragma once

#include "ptx/load.cuh"
#include "wgmma/parked.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct NarrowWriter {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  static constexpr int count = P::tile_y / 2;
  using Sums = typename P::Sums;
  using Memory = Parked<Scalar, count>;
  static_assert(P::strips == 1 && Memory::bytes <= P::staging_bytes, "too little staging");

  typename P::Shared& shared;
  const Parameters<Scalar>& parameters;
  int consumer;
  int thread;  // in the warpgroup

  // Of this thread's first sum, in C or in the workspace. Steps count elements.
  char* first;
  int x_step, y_step;
  int x, y;
  bool is_plain;                         // the sums need only be scaled
  Bits<Out> olds[count], biases[count];  // only where the epilogue has them

  // Before the main loop, while there is nothing else to do.
  __device__ __forceinline__ void prepare(const Work& work) {
    const Output& c = parameters.c;
    const bool swapped = parameters.swapped, is_partial = work.partial >= 0;
    const int own_x = P::first_row(consumer, 0) + P::row_of(thread, 0),
              own_y = P::column_of(thread, 0);
    const int leading = !is_partial ? c.leading : swapped ? P::tile_y : P::tile_x;
    is_plain = !is_partial && parameters.epilogue.only_scales();
    x = work.x + own_x, y = work.y + own_y;
    x_step = swapped ? leading : 1, y_step = swapped ? 1 : leading;
    Scalar* partial = parameters.partials + int64(work.partial) * P::tile_x * P::tile_y;
    first = is_partial ? reinterpret_cast<char*>(partial + own_x * x_step + own_y * y_step)
                       : reinterpret_cast<char*>(c.at<Out>(work.batch, 0, 0) + int64(x) * x_step +
                                                 int64(y) * y_step);
    if (loads_early && !is_partial && !is_plain) load_terms();
  }

  __device__ __forceinline__ void write(Sums (&strips)[1], const Work& work) {
    Sums& sums = strips[0];
    if (parameters.schedule.cluster_slices > 1 && !add_slices(sums)) return;
    if (is_plain) return store<Out>(sums, parameters.epilogue.alpha);
    if (work.partial >= 0) return store<Scalar>(sums);
    if constexpr (!loads_early) load_terms();
    parameters.epilogue(
        sums, [&](int i) { return widen(from_bits<Out>(olds[i])); },
        [&](int i) { return widen(from_bits<Out>(biases[i])); });
    store<Out>(sums);
  }

 private:
  // The main loop hides the wait for C and the bias, if it can spare the registers.
  static constexpr bool loads_early = count * sizeof(Out) <= 64;

  __device__ static int x_of(int i) { return P::row_of(0, i / 2 % 2); }
  __device__ static int y_of(int i) { return P::column_of(0, i); }

  __device__ __forceinline__ bool exists(int i) const {
    return x_of(i) < parameters.x.rows - x && y_of(i) < parameters.y.rows - y;
  }

  template <class Element>
  __device__ __forceinline__ Element* at(int i) const {
    return reinterpret_cast<Element*>(first) + int64(x_of(i)) * x_step + int64(y_of(i)) * y_step;
  }

  __device__ __forceinline__ void load_terms() {
    const Out* bias = static_cast<const Out*>(parameters.epilogue.bias);
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int row = parameters.swapped ? y + y_of(i) : x + x_of(i);
      olds[i] = ptx::load_if(parameters.epilogue.beta != 0 && exists(i), at<Out>(i));
      biases[i] = ptx::load_if(bias && exists(i), bias + row);
    }
  }

  template <class Element>
  __device__ __forceinline__ void store(const Sums& sums, Scalar factor = 1) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      if (exists(i)) *at<Element>(i) = narrow<Element>(factor * sums[i]);
    }
  }

  // The blocks of the cluster share out the warps' rows. True for a warp that has got their totals.
  __device__ __forceinline__ bool add_slices(Sums& sums) const {
    char* staging = shared.staging[consumer];
    Memory{staging, thread}.store(sums);
    const Divisor& slices = parameters.schedule.slices;
    const bool is_own = slices.remainder(consumer * 4 + thread / 32) == ptx::cluster_rank();
    ptx::cluster_barrier();
    if (!is_own) return false;
#pragma unroll
    for (Scalar& sum : sums) sum = 0;
#pragma unroll 2
    for (int rank = 0; rank < slices.value; ++rank) {
      Memory{ptx::in_block(staging, rank), thread}.add_to(sums);
    }
    return true;
  }
};

}  // namespace gemm::wgmma
