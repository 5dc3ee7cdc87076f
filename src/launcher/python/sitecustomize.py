"""Python imports this at start-up, since `cleat check` puts its folder on PYTHONPATH."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # Importing `typing` would slow the start of every Python process.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class PyOpenClFinder:
    """Finds PyOpenCL's modules as usual, and has `cleat_check` adapt them once they are loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in ("pyopencl", "pyopencl.tools"):
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            cleat_check.adapt(module)

        import cleat_check

        spec.loader.exec_module = execute_and_adapt
        return spec


def run_hidden_sitecustomize() -> None:
    """This file hides any other of its name, such as Debian's or that of a coverage tool."""
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.abspath(folder) != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, PyOpenClFinder())
run_hidden_sitecustomize()
