// Mistakes that the emulator reports, where a GPU might hang or be right by luck.
#include "ptx/async_copy.cuh"
#include "ptx/mbarrier.cuh"

using namespace gemm;

__global__ void waits_for_nobody(float* data) {
  __shared__ ptx::Barrier barrier;
  if (threadIdx.x == 0) ptx::initialize(&barrier, 1);
  __syncthreads();
  if (threadIdx.x < 32) {
    ptx::wait(&barrier, 0);
  } else {
    __syncthreads();
  }
}

__global__ void reads_past_the_end(float* data) { data[threadIdx.x] = data[threadIdx.x + 1]; }

__global__ void writes_past_shared_memory(float* data) {
  __shared__ float tile[64];
  tile[threadIdx.x + 1] = 0;
}

__global__ void misaligns(float* data) {
  *reinterpret_cast<float4*>(data) = *reinterpret_cast<float4*>(data + 1);
}

template <bool Waits>
__global__ void doubles_a_copy(float* data) {
  __shared__ float tile[64];
  ptx::copy_async_if<4>(tile + threadIdx.x, data + threadIdx.x, true);
  ptx::commit_copies();
  if (Waits) ptx::wait_for_copies<0>();
  data[threadIdx.x] = 2 * tile[threadIdx.x];
}

template <bool Waits>
__global__ void reverses(float* data) {
  __shared__ float tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  if (Waits) __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}
