"""A pytest plugin that fails each test during which the checker finds a defect."""

from __future__ import annotations

from collections.abc import Generator
from typing import Protocol

import pytest

from cleat_check import ReportLog

# It is created on import, because a conftest.py may already use OpenCL. Each worker of xdist has its own.
LOG = ReportLog()


class Outcome(Protocol):
    def get_result(self) -> pytest.TestReport: ...


def pytest_collection_finish() -> None:
    """What modules did on import is no test's fault. It still fails the run."""
    LOG.take()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Outcome, None]:
    report = (yield).get_result()
    text = LOG.take()
    if not text:
        return
    if report.passed and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = text
    else:
        report.sections.append(("cleat check", text))
