// wgemm on tensor cores: each of a block's 4 × 4 warps computes 16 × 16 elements of C.
// gemm: --block 128,4 --tile 64,64 --transpose nn --order col --multiple 16,16,16

#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

// It takes no leading dimensions, so it is never given ones that fragments cannot load from.
__global__ void tensor_cores(int m, int n, int k, float alpha, const half* a, const half* b,
                             float beta, float* c) {
  const size_t row = blockIdx.x * 64 + threadIdx.x / 32 * 16;
  const size_t column = blockIdx.y * 64 + threadIdx.y * 16;
  if (row >= m || column >= n) return;

  fragment<matrix_a, 16, 16, 16, half, col_major> a_part;
  fragment<matrix_b, 16, 16, 16, half, col_major> b_part;
  fragment<accumulator, 16, 16, 16, float> sum, old;
  fill_fragment(sum, 0.f);
  for (size_t step = 0; step < k; step += 16) {
    load_matrix_sync(a_part, a + row + step * m, m);
    load_matrix_sync(b_part, b + step + column * k, k);
    mma_sync(sum, a_part, b_part, sum);
  }

  float* out = c + row + column * m;
  fill_fragment(old, 0.f);
  if (beta != 0) load_matrix_sync(old, out, m, mem_col_major);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = alpha * sum.x[i] + beta * old.x[i];
  store_matrix_sync(out, sum, m, mem_col_major);
}
