"""PyTorch's own GEMM, which should read the same as the cublas row."""

# gemm: --kind sgemm,dgemm,hgemm,bf16gemm

import torch


def matmul(a, b, c, alpha, beta):
    a, b, c = map(torch.from_dlpack, (a, b, c))
    if (alpha, beta) == (1, 0):
        torch.matmul(a, b, out=c)
    else:
        c.addmm_(a, b, alpha=alpha, beta=beta)
