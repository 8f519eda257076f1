"""The command line: argument parsing and printing only."""

import gc
import io
import sys

from accelgen.cli import commands, exploring, learning
from accelgen.cli.options import app

__all__ = ["commands", "exploring", "learning", "main"]


def main() -> None:
    # The solver makes millions of small objects and no cycles, so collecting often is wasted.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="accelgen")
