"""What can be measured: cuBLAS, the built-in kernels and kernels from files."""
