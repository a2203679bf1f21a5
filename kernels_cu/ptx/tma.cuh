// The tensor memory accelerator: asynchronous copies of boxes. Coordinates go innermost first.
#pragma once

#include "common/integers.cuh"
#include "ptx/mbarrier.cuh"

namespace gemm::ptx {

// Made by the host; a kernel takes it as a `const __grid_constant__` parameter.
struct alignas(64) TensorMap {
  uint64 opaque[16];
};

// True in one lane of a whole warp, always the same. Under any other test, the compiler wraps
// each copy in a loop over the lanes.
__device__ __forceinline__ bool is_elected() {
  int elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
}

__device__ __forceinline__ void prefetch(const TensorMap* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

// The barrier is credited with the whole box, zero fill included.
__device__ __forceinline__ void load_box(void* destination, const TensorMap* map, int inner,
                                         int outer, int batch, Barrier* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(destination)),
      "l"(map), "r"(inner), "r"(outer), "r"(batch), "r"(shared_address(barrier))
      : "memory");
}

// The same, to that place and that barrier in each block whose rank is a bit of `blocks`.
__device__ __forceinline__ void multicast_box(void* destination, const TensorMap* map, int inner,
                                              int outer, int batch, Barrier* barrier,
                                              uint16 blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared_address(destination)),
      "l"(map), "r"(inner), "r"(outer), "r"(batch), "r"(shared_address(barrier)), "h"(blocks)
      : "memory");
}

// From memory to L2.
__device__ __forceinline__ void prefetch_box(const TensorMap* map, int inner, int outer,
                                             int batch) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(map),
               "r"(inner), "r"(outer), "r"(batch)
               : "memory");
}

// A plain run of bytes; its size and both addresses are multiples of 16.
__device__ __forceinline__ void load_bytes(void* destination, const void* source, int bytes,
                                           Barrier* barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(destination)),
      "l"(source), "r"(bytes), "r"(shared_address(barrier))
      : "memory");
}

// Elements outside the tensor are dropped. The lines are the first to leave L2: nothing reads them.
__device__ __forceinline__ void store_box(const TensorMap* map, int inner, int outer, int batch,
                                          const void* source) {
  asm volatile(
      "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
      " cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
      " [%0, {%1, %2, %3}], [%4], policy; }" ::"l"(map),
      "r"(inner), "r"(outer), "r"(batch), "r"(shared_address(source))
      : "memory");
}

__device__ __forceinline__ void commit_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but this thread's `Pending` latest groups of stores have read their source.
template <int Pending>
__device__ __forceinline__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// Orders this thread's accesses to shared memory before those of the copy engine and tensor cores.
__device__ __forceinline__ void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace gemm::ptx
