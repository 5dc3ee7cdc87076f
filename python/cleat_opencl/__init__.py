"""Importing this makes the OpenCL loader list Cleat beside the other platforms, in this process and its children."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import warnings
from types import ModuleType

from _cleat_opencl import CLEAT

TOO_LATE = (
    "Cleat is not among the OpenCL platforms, because the loader lists them only once, and had done so before "
    "cleat_opencl was imported. Import it before the first OpenCL call; in a notebook, restart the kernel first."
)


def _conda_vendors() -> list[str]:
    """The loader of a conda environment reads these folders, unless a variable names another."""
    if os.environ.get("OCL_ICD_VENDORS") or os.environ.get("OPENCL_VENDOR_PATH"):
        return []
    return [os.path.join(sys.base_prefix, "etc", "OpenCL", "vendors")]


def _add_platform() -> None:
    # Node's variables are meant for some other script.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NODE_")}
    result = subprocess.run([*CLEAT, "icd", "vendors", *_conda_vendors()], env=environment, capture_output=True)
    if result.returncode != 0:
        raise ImportError(result.stderr.decode(errors="replace").strip() or "Cleat's Node.js did not start")
    os.environ["OCL_ICD_VENDORS"] = os.fsdecode(result.stdout.rstrip(b"\n"))


def _warn_if_too_late(pyopencl: ModuleType) -> None:
    """Asking the loader now would start every driver, which a program that is about to fork must avoid."""
    get_platforms = pyopencl.get_platforms

    @functools.wraps(get_platforms)
    def get_platforms_or_warn() -> list[object]:
        platforms = []
        try:
            platforms = get_platforms()
            return platforms
        finally:
            pyopencl.get_platforms = get_platforms
            if not any(platform.name == "Cleat" for platform in platforms):
                warnings.warn(TOO_LATE, RuntimeWarning, stacklevel=2)

    pyopencl.get_platforms = get_platforms_or_warn


# Under `cleat run` or `cleat check`, Cleat is there already, and is to stay the only platform.
if not os.path.exists(os.path.join(os.environ.get("OCL_ICD_VENDORS") or os.devnull, "cleat.icd")):
    _add_platform()
    if "pyopencl" in sys.modules:
        _warn_if_too_late(sys.modules["pyopencl"])
