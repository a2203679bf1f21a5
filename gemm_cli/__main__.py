"""`python -m gemm_cli` is `gemm`."""

from gemm_cli.cli import main

if __name__ == "__main__":
    main()
