// One thread for each element of C. Matrices are column-major, as in BLAS.
// gemm: --block 32,8 --tile 32,8 --transpose nn --order col

__global__ void naive(int m, int n, int k, float alpha, const float* a, int lda, const float* b,
                      int ldb, float beta, float* c, int ldc) {
  // threadIdx.x runs down a column, so that a warp's accesses to A and C are contiguous.
  const size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || column >= n) return;

  float sum = 0;
  for (size_t step = 0; step < k; ++step) sum += a[row + step * lda] * b[step + column * ldb];

  float& out = c[row + column * ldc];
  out = beta == 0 ? alpha * sum : alpha * sum + beta * out;  // C may hold NaN when beta is 0
}
