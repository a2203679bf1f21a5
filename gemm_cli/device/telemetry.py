"""Clock, power and throttling, from NVML. What NVML cannot tell is None: no run depends on it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cuda.bindings import nvml

_Reason = nvml.ClocksEventReasons
_POWER_CAP = int(_Reason.EVENT_REASON_SW_POWER_CAP)
# The other reasons are idleness and clocks that somebody has set.
_THROTTLING = (
    _POWER_CAP
    | int(_Reason.EVENT_REASON_SW_THERMAL_SLOWDOWN)
    | int(_Reason.THROTTLE_REASON_HW_SLOWDOWN)
    | int(_Reason.THROTTLE_REASON_HW_THERMAL_SLOWDOWN)
    | int(_Reason.THROTTLE_REASON_HW_POWER_BRAKE_SLOWDOWN)
)


@dataclass(frozen=True)
class Conditions:
    sm_clock_mhz: float | None = None
    power_w: float | None = None
    throttled: bool | None = None


def _ask(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except nvml.NvmlError, RuntimeError:  # the second: no library, or one without the function
        return None


def driver_version() -> str | None:
    """Such as 580.95.05."""
    _ask(nvml.init_v2)
    version: str | None = _ask(nvml.system_get_driver_version)
    return version


class Telemetry:
    def __init__(self, uuid: str) -> None:
        _ask(nvml.init_v2)
        self._handle = _ask(nvml.device_get_handle_by_uuid, uuid)

    def conditions(self) -> Conditions:
        reasons = self._ask(nvml.device_get_current_clocks_event_reasons)
        return Conditions(
            sm_clock_mhz=self._ask(nvml.device_get_clock_info, nvml.ClockType.CLOCK_SM),
            power_w=self._ask(_instant_power),
            throttled=None if reasons is None else bool(reasons & _THROTTLING),
        )

    def at_power_limit(self) -> bool:
        return bool((self._ask(nvml.device_get_current_clocks_event_reasons) or 0) & _POWER_CAP)

    def power_limit(self) -> float | None:
        """In watts."""
        milliwatts = self._ask(nvml.device_get_enforced_power_limit)
        return None if milliwatts is None else milliwatts / 1e3

    def processes(self) -> int | None:
        """How many have the GPU open for computing. A count, as a container hides their ids."""
        processes = self._ask(nvml.device_get_compute_running_processes_v3)
        return None if processes is None else len(processes)

    def _ask(self, function: Callable[..., Any], *arguments: object) -> Any:
        return None if self._handle is None else _ask(function, self._handle, *arguments)


def _instant_power(handle: int) -> float | None:
    """In watts. The usual query gives the mean of the last second, which is longer than a row."""
    field = nvml.FieldValue(1)
    field.field_id = nvml.FieldId.DEV_POWER_INSTANT
    field.scope_id = 0
    nvml.device_get_field_values(handle, field)
    return None if field.nvml_return else int(field.value.ui_val[0]) / 1e3
