"""The built-in kernels as candidates."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache

import numpy as np

from gemm_cli.device.interface import Device, Kernel
from gemm_cli.errors import UnsupportedError
from gemm_cli.kernels import catalogue, cost, planner
from gemm_cli.kernels.entry import Entry
from gemm_cli.kernels.launches import launches
from gemm_cli.kernels.plan import Plan
from gemm_cli.problem import Kind, Problem
from gemm_cli.providers.interface import Call, Candidate, Operands
from gemm_cli.settings import Settings

_SEARCH_WITHIN = 2.0  # `gemm tune` leaves out what the cost model expects to be this much slower


@dataclass(frozen=True)
class Planned:
    device: Device
    plan: Plan
    auto: bool = False
    tuned: bool = False
    provider: str = "gemm"

    @property
    def name(self) -> str:
        return self.plan.entry.name

    @property
    def split_k(self) -> int:
        return self.plan.slices

    @property
    def workspace_bytes(self) -> int:
        return self.plan.workspace_bytes

    @property
    def kernels(self) -> list[Kernel]:
        """All that it launches, to be compiled at once."""
        nowhere = Operands(self.plan.problem, 0, 0, 0, 0, 0)
        return [launch.kernel for launch in launches(self.plan, nowhere, self.device.target, 0)]

    def bind(self, operands: Operands) -> Call:
        device, entry = self.device, self.plan.entry
        operands = operands.column_major()
        flag = _fallback_flag(device)
        plan = replace(self.plan, problem=operands.problem)  # the scalars may differ
        steps = [device.bind(each) for each in launches(plan, operands, device.target, flag)]

        def launch() -> None:
            for step in steps:
                step()

        def math() -> str:
            if entry.math == entry.kind.math:
                return entry.math
            device.fill(flag, 0, 4)
            launch()
            return entry.kind.math if device.read(flag, 1, np.int32)[0] else entry.math

        return Call(launch, math)


@dataclass(frozen=True)
class Refused:
    """A kernel that was asked for and cannot run the problem."""

    name: str
    reason: str
    auto: bool = False
    provider: str = "gemm"
    split_k: None = None
    workspace_bytes: int = 0

    def bind(self, operands: Operands) -> Call:
        raise UnsupportedError(self.reason)


def matches(pattern: str, kind: Kind) -> bool:
    return any(fnmatchcase(entry.name, pattern) for entry in catalogue.entries_of(kind))


def candidates(
    device: Device, problem: Problem, settings: Settings, tuned: tuple[str, int] | None = None
) -> list[Candidate]:
    """The kernels that the settings ask for. `tuned` replaces the planner's kernel and split."""
    patterns = [pattern for pattern in settings.kernels if pattern != "none"]
    if not patterns:
        return []
    problem, target = problem.column_major(), device.target
    entries = _allowed(problem.kind, settings)
    chosen = None
    if tuned:
        # A kernel that this release lacks, or that the settings rule out, leaves it to the planner.
        with suppress(UnsupportedError):
            named = [entry for entry in entries if entry.name == tuned[0]]
            chosen = planner.pick(problem, named, target, settings.split_k or tuned[1])
    try:
        pick = chosen or planner.pick(problem, entries, target, settings.split_k)
    except UnsupportedError as error:
        return [Refused("auto", str(error), auto=True)]

    found: list[Candidate] = []
    for entry in entries:
        is_named = any(fnmatchcase(entry.name, pattern) for pattern in patterns)
        if entry is pick.entry and (is_named or "auto" in patterns or "all" in patterns):
            found.append(Planned(device, pick, auto=True, tuned=pick is chosen))
        elif is_named or "all" in patterns:
            try:
                found.append(
                    Planned(device, planner.pick(problem, [entry], target, settings.split_k))
                )
            except UnsupportedError as error:
                if is_named:  # `all` means all that fit
                    found.append(Refused(entry.name, str(error)))
    return found


def search_candidates(device: Device, problem: Problem, settings: Settings) -> list[Candidate]:
    """One candidate for each promising kernel and split, as `tuned` would bring it back."""
    problem, target = problem.column_major(), device.target
    plans = []
    for entry in _allowed(problem.kind, settings):
        with suppress(UnsupportedError):
            for slices in sorted({plan.slices for plan in planner.plans(problem, entry, target)}):
                plans.append(planner.pick(problem, [entry], target, slices))
    times = [cost.microseconds(plan, target) for plan in plans]
    return [
        Planned(device, plan)
        for plan, time in zip(plans, times, strict=True)
        if time <= _SEARCH_WITHIN * min(times)
    ]


def _allowed(kind: Kind, settings: Settings) -> list[Entry]:
    entries = catalogue.entries_of(kind)
    return [entry for entry in entries if settings.math == "any" or entry.math == kind.math]


@cache
def _fallback_flag(device: Device) -> int:
    """One word for all plans on a device. No launch reads it before its own plan has set it."""
    return device.allocate(4)
