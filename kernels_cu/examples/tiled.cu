// A block brings square tiles of A and B into shared memory, and uses each element 32 times.
// gemm: --block 32,32 --tile 32,32 --transpose nn --order col

constexpr int tile = 32;

__global__ void tiled(int m, int n, int k, float alpha, const float* a, int lda, const float* b,
                      int ldb, float beta, float* c, int ldc) {
  __shared__ float a_tile[tile][tile];  // [step][row]
  __shared__ float b_tile[tile][tile];  // [column][step]
  const int x = threadIdx.x, y = threadIdx.y;
  const size_t row = blockIdx.x * tile + x, column = blockIdx.y * tile + y;

  float sum = 0;
  for (size_t start = 0; start < k; start += tile) {
    // Zeros past the edges let every thread run the same loop, and reach the same barriers.
    a_tile[y][x] = row < m && start + y < k ? a[row + (start + y) * lda] : 0;
    b_tile[y][x] = start + x < k && column < n ? b[start + x + column * ldb] : 0;
    __syncthreads();
    for (int step = 0; step < tile; ++step) sum += a_tile[step][x] * b_tile[y][step];
    __syncthreads();  // nobody overwrites a tile that is still being read
  }

  if (row >= m || column >= n) return;
  float& out = c[row + column * ldc];
  out = beta == 0 ? alpha * sum : alpha * sum + beta * out;
}
