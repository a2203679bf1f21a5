// How a consumer's sums get to C.
#pragma once

#include "ptx/matrix.cuh"
#include "wgmma/policy.cuh"

namespace gemm::wgmma {

template <class P>
struct Writer {
  using Out = typename P::Out;
  using Scalar = typename P::Scalar;
  using Sums = Scalar[P::tile_y / 2];

  char* staging;
  const Parameters<Scalar>& parameters;
  const ptx::TensorMap* c_map;  // null unless the copy engine can store C, and beta is 0
  int consumer;
  int thread;    // in the warpgroup
  int slot = 0;  // the next of the staging memory's slots

  __device__ __forceinline__ void write(Sums (&sums)[P::strips], const Work& work) {
    if constexpr (P::tile_y % chunk_width == 0) {
      if (c_map && work.partial < 0) {
        if constexpr (P::through_registers) {
          if (!parameters.swapped) return write_boxes<false>(sums, work);
        }
        return write_boxes<true>(sums, work);
      }
    }
    write_patches(sums, work);
  }

  // Shared memory must outlast whatever still reads it.
  __device__ __forceinline__ void finish() {
    if (thread == 0) ptx::wait_for_stores<0>();
    if (parameters.schedule.cluster_slices > 1) ptx::cluster_barrier();
  }

 private:
  static constexpr int chunk_width = row_bytes / sizeof(Out), slot_bytes = 64 * row_bytes;
  static constexpr int slots = P::staging_bytes / slot_bytes;
  static constexpr bool has_room = P::staging_bytes >= Patch<Scalar, 64, 64>::bytes;
  static constexpr int patch_width = smaller(P::tile_y, has_room&& P::tile_y % 64 == 0 ? 64 : 32);
  static_assert(Patch<Scalar, 64, patch_width>::bytes <= P::staging_bytes, "too little staging");

  __device__ __forceinline__ void synchronize() { ptx::named_barrier(1 + consumer, 128); }

  // The fast way: finished values go to shared memory in chunks, and the copy engine stores them
  // while the next tile is multiplied.
  template <bool Swapped>
  __device__ __forceinline__ void write_boxes(Sums (&sums)[P::strips], const Work& work) {
#pragma unroll
    for (int strip = 0; strip < P::strips; ++strip) {
      const int x = work.x + P::first_row(consumer, strip);
      apply_epilogue<Swapped>(sums[strip], x, work.y);
#pragma unroll
      for (int chunk = 0; chunk < P::tile_y / chunk_width; ++chunk) {
        char* box = staging + slot * slot_bytes;
        slot = slot + 1 == slots ? 0 : slot + 1;
        if (thread == 0) ptx::wait_for_stores<slots - 1>();
        synchronize();
        fill_chunk<Swapped>(box, sums[strip] + chunk * chunk_width / 2);
        ptx::fence_async_proxy();
        synchronize();
        if (thread == 0) {
          const int y = work.y + chunk * chunk_width;
          if constexpr (Swapped) {
            ptx::store_box(c_map, y, x, work.batch, box);
          } else {
#pragma unroll
            for (int row = 0; row < 64; row += chunk_width) {
              ptx::store_box(c_map, x + row, y, work.batch, box + row * row_bytes);
            }
          }
          ptx::commit_stores();
        }
      }
    }
  }

  template <bool Swapped>
  __device__ __forceinline__ void apply_epilogue(Sums& sums, int x, int y) {
    Epilogue<Scalar> epilogue = parameters.epilogue;
    epilogue.beta = 0;  // it is, and now the compiler knows
    auto bias_of = [&](int i) {
      const int row = Swapped ? y + P::column_of(thread, i) : x + P::row_of(thread, i / 2 % 2);
      return widen(static_cast<const Out*>(epilogue.bias)[smaller(row, parameters.c.m - 1)]);
    };
    epilogue(sums, [](int) { return Scalar(0); }, bias_of);
  }

  // 64 rows of X by `chunk_width` of Y, as swizzled lines that run along C's columns.
  template <bool Swapped>
  __device__ __forceinline__ void fill_chunk(char* box, const Scalar* values) {
    auto store_pair = [&](int line, int place, Scalar first, Scalar second) {
      *reinterpret_cast<Vector<Out, 2>*>(box + swizzled(line, place * sizeof(Out))) = {
          narrow<Out>(first), narrow<Out>(second)};
    };
    if constexpr (sizeof(Out) == 2 && !P::through_registers) {
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += 8) {
        uint32 pairs[4];
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          pairs[j] = narrow_pair<Out>(values[i + 2 * j], values[i + 2 * j + 1]);
        }
        const int line = thread / 32 * 16 + thread % 16;
        ptx::store_matrices(box + swizzled(line, 4 * i + (thread & 16)), pairs);
      }
    } else if constexpr (Swapped) {
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += 2) {
        store_pair(P::row_of(thread, i / 2 % 2), P::column_of(thread, i), values[i], values[i + 1]);
      }
    } else {
      const int row = P::row_of(thread, 0), first_line = row / chunk_width * chunk_width;
#pragma unroll
      for (int i = 0; i < chunk_width / 2; i += i % 2 ? 3 : 1) {
        store_pair(first_line + P::column_of(thread, i), row % chunk_width, values[i],
                   values[i + 2]);
      }
    }
  }

  // The general way: any alignment, beta, and both kinds of split-K.
  __device__ __forceinline__ void write_patches(Sums (&sums)[P::strips], const Work& work) {
    const Patch<Scalar, 64, patch_width> patch{reinterpret_cast<Scalar*>(staging)};
    constexpr int per_strip = P::tile_y / patch_width, count = patch_width / 2;
    const bool in_cluster = parameters.schedule.cluster_slices > 1;
    auto fill = [&](auto swapped, const Scalar* values) {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        patch.template at<decltype(swapped)::value>(P::row_of(thread, i / 2 % 2),
                                                    P::column_of(thread, i)) = values[i];
      }
    };
    if (thread == 0) ptx::wait_for_stores<0>();
    // The loop stays rolled, so that the long `store` is compiled once. Registers cannot be
    // indexed by a variable, hence the inner search for a constant.
#pragma unroll 1
    for (int index = 0; index < P::strips * per_strip; ++index) {
      in_cluster&& index > 0 ? ptx::cluster_barrier() : synchronize();
#pragma unroll
      for (int constant = 0; constant < P::strips * per_strip; ++constant) {
        if (index != constant) continue;
        const Scalar* values = sums[constant / per_strip] + constant % per_strip * count;
        specialise(parameters.swapped, [&](auto swapped) { fill(swapped, values); });
      }
      in_cluster ? ptx::cluster_barrier() : synchronize();
      patch.template store<Out, 128>(parameters, work, P::first_row(consumer, index / per_strip),
                                     index % per_strip * patch_width, thread);
    }
  }
};

}  // namespace gemm::wgmma
