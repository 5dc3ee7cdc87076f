"""Brings the reports of `cleat check` into a Python process: into a notebook's cell, or a test's failure."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import os
import sys
import tempfile
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython import InteractiveShell

# PyOpenCL rounds a size up to this many leading bits. More would overflow its numbers for bins.
EXACT_SIZE_BITS = 26


class ReportLog:
    """The reports of this process and its children. Create it before the first OpenCL call."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)
        atexit.register(self._file.close)
        os.environ["CLEAT_TEST_LOG"] = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"

    def take(self) -> str:
        """Waits for the launches that are running, and gives the reports since the last call."""
        for layer in os.environ.get("OPENCL_LAYERS", "").split(":"):
            if layer.endswith("/libcleat.so"):
                # The library is not loaded until the process uses OpenCL.
                with contextlib.suppress(OSError):
                    ctypes.CDLL(layer, os.RTLD_NOLOAD).cleatFinishChecks()
        self._file.seek(0)
        text = self._file.read().decode(errors="replace")
        self._file.truncate(0)
        return text.rstrip()


@functools.lru_cache(maxsize=None)
def load_ipython_extension(shell: InteractiveShell) -> None:
    """For `%load_ext cleat_check`, which importing PyOpenCL implies."""
    log = ReportLog()

    def show_reports(_result: object) -> None:
        text = log.take()
        if text:
            print(text, file=sys.stderr)

    shell.events.register("post_run_cell", show_reports)


def adapt(module: ModuleType) -> None:
    """Is given `pyopencl` and `pyopencl.tools`, each as it is imported."""
    if module.__name__ == "pyopencl.tools":
        for name in ("MemoryPool", "SVMPool"):
            if hasattr(module, name):
                setattr(module, name, without_reuse(getattr(module, name)))
        return
    # PyOpenCL's wheels have a loader that also finds platforms under this folder, such as pip's PoCL.
    os.environ["PYOPENCL_HOME"] = ""
    if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        load_ipython_extension(sys.modules["IPython"].get_ipython())


def without_reuse(pool: type) -> type:
    """A pool rounds sizes up and recycles blocks, which would hide overruns and stale reads. This one does neither."""

    class ExactPool(pool):
        def __init__(self, allocator: object, leading_bits_in_bin_id: int = 0) -> None:
            super().__init__(allocator, leading_bits_in_bin_id=EXACT_SIZE_BITS)
            self.stop_holding()

    ExactPool.__name__ = ExactPool.__qualname__ = pool.__name__
    return ExactPool
