"""The data that ships with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "kernels_cu").is_dir() else _PACKAGE.parent

KERNEL_SOURCES = _ROOT / "kernels_cu"
PROFILES = _ROOT / "profiles"
