"""The `cleat` command. This package holds Cleat and Node.js, and importing it changes nothing."""

from __future__ import annotations

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
CLEAT = (os.path.join(FOLDER, "bin", "node"), os.path.join(FOLDER, "cleat", "dist", "cli.js"))


def main() -> None:
    os.execv(CLEAT[0], [*CLEAT, *sys.argv[1:]])
