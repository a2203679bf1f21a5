"""A device with all that measures on it. The worker has one; so can a test or a script:

bench = Bench(open_device("0"), Settings())
records = bench.measure(problem, bench.candidates(problem))
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, cast

from gemm_cli import __version__
from gemm_cli.device.interface import Device, Kernel
from gemm_cli.measure import verification
from gemm_cli.measure.contest import Contest
from gemm_cli.measure.rows import columns_of
from gemm_cli.measure.watch import COMPILING, Watch, time_limit
from gemm_cli.problem import Problem
from gemm_cli.providers import builtin
from gemm_cli.providers.interface import Candidate
from gemm_cli.results.record import Record
from gemm_cli.settings import Settings
from gemm_cli.worker.messages import History, Machine, Step

if TYPE_CHECKING:
    from gemm_cli.device.emulator import Emulator
    from gemm_cli.device.gpu import Gpu
    from gemm_cli.measure.timing import Timer
    from gemm_cli.providers.cublas import Cublas

_FINALISTS = 3  # more than one, since the fastest in a short race may be wrong, or just lucky


def open_device(name: str) -> Device:
    """Each kind of device has imports of its own, which the other need not wait for."""
    if name == "cpu":
        from gemm_cli.device.emulator import Emulator

        return Emulator()
    from gemm_cli.device.gpu import Gpu

    return Gpu(int(name))


class Bench:
    def __init__(
        self, device: Device, settings: Settings, announce: Callable[[Step], None] = lambda _: None
    ) -> None:
        self._device, self._announce = device, announce
        self._cublas: Cublas | None = None
        self._timer: Timer | None = None
        self._compiled: set[Kernel] = set()
        self._support = verification.support_kernels()
        self.machine = Machine(device.target.name)
        if hasattr(device, "stream"):
            self._equip(cast("Gpu", device), settings)
        else:
            settings = replace(settings, device="cpu")
        self._settings = settings
        self._verifier = verification.Verifier(device, settings, self._cublas)

    def _equip(self, gpu: Gpu, settings: Settings) -> None:
        from gemm_cli.measure import timing
        from gemm_cli.providers import cublas

        self._cublas = cublas.Cublas(gpu)
        self._compile([*timing.support_kernels(), *self._support])
        self._timer = timing.Timer(gpu, settings)
        self.machine = Machine(gpu.target.name, gpu.driver_version, self._cublas.version)

    def candidates(self, problem: Problem, tuned: tuple[str, int] | None = None) -> list[Candidate]:
        """cuBLAS's, the built-in kernels that the settings ask for, and the user's."""
        self._announce(Step("planning"))
        found = self._cublas.candidates(problem) if self._cublas else []
        found += builtin.candidates(self._device, problem, self._settings, tuned)
        if self._settings.kernel_files:
            from gemm_cli.providers import user

            self._announce(Step("loading a --kernel-file", seconds=COMPILING))
            found += user.candidates(self._device, problem, self._settings)
        return found

    def measure(
        self, problem: Problem, candidates: Sequence[Candidate], history: History | None = None
    ) -> list[Record]:
        """A record for each candidate, and one for all the alternatives of each cuBLAS row."""
        rows = self._contest(problem, candidates, history).run()
        where = {**asdict(self.machine), "version": __version__}
        return [
            Record.of(problem, self._settings, **where, **columns)
            for columns in columns_of(problem, rows)
        ]

    def search(self, problem: Problem, history: History | None = None) -> list[Record]:
        """Races every kernel and split, then measures the fastest beside the planner's pick."""
        self._announce(Step("planning"))
        device, settings = self._device, replace(self._settings, kernels=("auto",))
        picks = builtin.candidates(device, problem, settings)
        taken = [(pick.name, pick.split_k) for pick in picks]
        rivals = [
            rival
            for rival in builtin.search_candidates(device, problem, settings)
            if (rival.name, rival.split_k) not in taken
        ]
        fastest, lost = self._contest(problem, rivals, history).race()
        return self.measure(problem, [*picks, *fastest[:_FINALISTS], *lost], history)

    def close(self) -> None:
        """Frees the operands' memory."""
        self._verifier.close()

    def _contest(
        self, problem: Problem, candidates: Sequence[Candidate], history: History | None
    ) -> Contest:
        self._announce(Step("compilation"))
        self._compile(kernel for one in candidates for kernel in getattr(one, "kernels", ()))
        watch = Watch(self._announce, time_limit(problem, self._settings), history or History())
        return Contest(problem, candidates, self._device, self._verifier, self._timer, watch)

    def _compile(self, kernels: Iterable[Kernel]) -> None:
        """All at once. A candidate that does not list its kernels compiles them as it binds."""
        new = [kernel for kernel in dict.fromkeys(kernels) if kernel not in self._compiled]
        self._compiled.update(new)
        if self._cublas:
            from gemm_cli.kernels.precompile import compile_all

            compile_all(new, self._device.target.architecture)
        else:
            cast("Emulator", self._device).prepare(new)
