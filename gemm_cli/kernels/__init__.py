"""The built-in kernels: their catalogue, the planner and the compiler."""
