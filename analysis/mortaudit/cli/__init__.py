"""The command line: each command is a thin call of the public function of the same name.

A command module has ``register(commands)``. It imports nothing heavy, so ``--help`` is quick.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

import mortaudit
from mortaudit.cli import claims, counts, output, quality, site, store, suicide, tables
from mortaudit.core import destination
from mortaudit.core.errors import MortauditError


def parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    root = argparse.ArgumentParser(
        prog="mortaudit", description="Tells how far a death count can be trusted."
    )
    root.add_argument("--version", action="version", version=f"mortaudit {mortaudit.__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (site, store, tables, counts, quality, suicide, claims):
        module.register(commands)
    return root


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 1 for findings at ``--fail-on``, 2 for work not done."""
    options = parser().parse_args(arguments)
    try:
        with destination.reserved(getattr(options, "out", None)):
            output.check(options)
            status = options.run(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (MortauditError, OSError) as error:
        print(f"mortaudit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def program() -> int:
    """``main`` as a process of its own, which may tune the interpreter for a short life."""
    # No matrix here is large enough to gain from BLAS's threads, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale, CSV and JSON are UTF-8.
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    status = main()
    gc.freeze()  # Nor is there any need to collect it before exit.
    return status
