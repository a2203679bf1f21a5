"""Where kernels run: a GPU through the driver API, or the CPU emulator."""
