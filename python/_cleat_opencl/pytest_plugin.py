"""`pytest --cleat`, which runs pytest again under `cleat check`."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys

import pytest

from . import CLEAT

# The first entry of the path depends on how pytest was started: `python -m pytest` puts the working folder there.
RUN_PYTEST = "import sys; sys.path[0] = sys.argv.pop(1); import pytest; sys.exit(pytest.main())"
FIRST_PATH = sys.path[0]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--cleat", action="store_true", help="run OpenCL on Cleat, and fail each test that has a defect")


def needs_checker(is_wanted: bool) -> bool:
    return is_wanted and "CLEAT_INTERNAL_FINDINGS" not in os.environ


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """A conftest.py may use OpenCL, so only the second process loads it, and parses the options that it defines."""
    if needs_checker(early_config.known_args_namespace.cleat):
        early_config.known_args_namespace.noconftest = True
        args[:] = ["--cleat"]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if not needs_checker(config.option.cleat):
        return None
    capture = config.pluginmanager.getplugin("capturemanager")
    if capture:
        capture.stop_global_capturing()
    # A child rather than an exec, since `pytest.main` must return to its caller.
    arguments = [sys.executable, "-c", RUN_PYTEST, FIRST_PATH, *config.invocation_params.args]
    child = subprocess.Popen([*CLEAT, "check", *arguments], cwd=config.invocation_params.dir)
    while child.returncode is None:
        # The terminal interrupts the child too, which then prints its summary.
        with contextlib.suppress(KeyboardInterrupt):
            child.wait()
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
