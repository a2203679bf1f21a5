"""`gemm devices`."""

import click

from gemm_cli.errors import MachineError


@click.command("devices")
def command() -> None:
    """Show the GPUs, the driver, library versions, and what is missing.

    The exit status is 3 if there is no GPU that gemm can use.
    """
    from gemm_cli.device import inventory
    from gemm_cli.render.inventory import show

    gpus = inventory.gpus()
    show([*gpus, *inventory.software()])
    if not any(gpu.is_usable for gpu in gpus):
        click.get_current_context().exit(MachineError.exit_status)
