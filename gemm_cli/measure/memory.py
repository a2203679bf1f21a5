"""Device memory that lasts from one problem to the next, as allocating it is slow."""

from gemm_cli.device.interface import Device
from gemm_cli.errors import OutOfMemoryError

_GRANULE = 2**21  # a GPU hands out memory in pages of this size


class Pool:
    """Named blocks. One is kept while it is large enough and at most `slack` bytes too large."""

    def __init__(self, device: Device, slack: int) -> None:
        self._device = device
        self._slack = slack
        self._blocks: dict[str, tuple[int, int]] = {}  # address and size

    def reserve(self, sizes: dict[str, int], purpose: str) -> dict[str, int]:
        """The address of each block. Those of an earlier call are no longer valid."""
        for name, (_, size) in list(self._blocks.items()):
            if not 0 <= size - sizes.get(name, 0) <= self._slack:
                self._release(name)
        if not self._has_room_for(sizes):
            if sum(size + _GRANULE for size in sizes.values()) > (free := self._available()):
                raise OutOfMemoryError(
                    f"{purpose} needs {_describe(sum(sizes.values()))} of device memory, and "
                    f"{_describe(free)} are free: use smaller sizes, or free some memory"
                )
            self.clear()
        for name, size in sizes.items():
            if name not in self._blocks:
                self._blocks[name] = self._device.allocate(size), size
        return {name: self._blocks[name][0] for name in sizes}

    def clear(self) -> None:
        for name in list(self._blocks):
            self._release(name)

    def _has_room_for(self, sizes: dict[str, int]) -> bool:
        missing = sum(size + _GRANULE for name, size in sizes.items() if name not in self._blocks)
        return not missing or missing <= self._device.free_bytes()

    def _available(self) -> int:
        return self._device.free_bytes() + sum(size for _, size in self._blocks.values())

    def _release(self, name: str) -> None:
        address, _ = self._blocks.pop(name)
        self._device.free(address)


def _describe(size: int) -> str:
    return f"{size:,} bytes ({size / 2**30:,.1f} GiB)"
