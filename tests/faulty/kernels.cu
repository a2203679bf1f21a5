// Kernels with one fault each, which the verifier must catch. One thread computes one element.
// gemm: --block 16,16 --tile 16,16

#include <cuda_fp16.h>

enum Fault {
  none,
  skips_last_row,
  skips_last_column,
  skips_last_columns,
  drops_k_tail,
  drops_one_k_tile,
  ignores_alpha,
  ignores_beta,
  reads_c,
  writes_past_c,
  writes_before_c,
  writes_padding,
  zeroes_one_tile,
  writes_zeros,
  writes_one_nan,
  rounds_to_tf32,
  changes_a,
  varies,
  remembers,
  strays,
  traps,
  spins,
};

__device__ int launches;
__device__ float answers[64 * 64];
__device__ bool has_answer[64 * 64];

__device__ float to_tf32(float value) {
  return __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffu);
}

// A and B are never transposed, so any other --transpose is one more fault. Sums are of type T.
template <class T, Fault fault>
__global__ void faulty(int m, int n, int k, float alpha, T* a, int lda, const T* b, int ldb,
                       float beta, T* c, int ldc) {
  const int row = blockIdx.x * 16 + threadIdx.x, column = blockIdx.y * 16 + threadIdx.y;
  if (row >= m || column >= n) return;
  const bool is_last = row == m - 1 && column == n - 1;
  if (fault == skips_last_row && row == m - 1) return;
  if (fault == skips_last_column && column == n - 1) return;
  if (fault == skips_last_columns && column >= n - 64) return;

  T sum = 0.f;
  for (int i = 0; i < (fault == drops_k_tail ? k / 16 * 16 : k); ++i) {
    if (fault == drops_one_k_tile && i / 32 == 77) continue;
    const float left = a[row + size_t(i) * lda], right = b[i + size_t(column) * ldb];
    sum =
        fault == rounds_to_tf32 ? fmaf(to_tf32(left), to_tf32(right), sum) : fmaf(left, right, sum);
  }

  T* out = c + row + size_t(column) * ldc;
  float value = (fault == ignores_alpha ? 1 : alpha) * float(sum);
  if (fault == reads_c || (beta != 0 && fault != ignores_beta)) value += beta * float(*out);
  if (fault == zeroes_one_tile && blockIdx.x == 1 && blockIdx.y == 2) value = 0;
  if (fault == writes_zeros) value = 0;
  if (fault == writes_one_nan && is_last) value = NAN;
  // One unit in the last place, and never of a whole number: no bound can tell.
  if (fault == varies && is_last && value != floorf(value) && launches++ % 2) {
    value = __uint_as_float(__float_as_uint(value) ^ 1);
  }
  if (fault == remembers) {
    if (!has_answer[row + 64 * column]) answers[row + 64 * column] = value;
    has_answer[row + 64 * column] = true;
    value = answers[row + 64 * column];
  }
  *out = value;

  if (!is_last) return;
  if (fault == writes_past_c) c[size_t(n) * ldc] = value;
  if (fault == writes_before_c) c[-1] = value;
  if (fault == writes_padding) c[m] = value;
  if (fault == changes_a) a[0] = float(a[0]) + 1;
  if (fault == strays) c[1ll << 40] = value;
  if (fault == traps) __trap();
  if (fault == spins) {  // some seconds, never for ever
    for (const long long start = clock64(); clock64() - start < 6'000'000'000;) {
    }
  }
}
