"""How a benchmark is measured and reported.

A file ``bench_NAME.py`` has ``run(scratch: Path)``, which yields a ``Comparison`` for each piece of
work. ``./run bench NAME`` runs it with an empty ``MORTAUDIT_HOME`` inside ``scratch``. Baselines go
in that file too, and a test imports them to check that they give the package's answers.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Comparison:
    """Ours against a baseline, in one unit. ``goal`` is the ratio wanted, in our favour."""

    work: str
    ours: float
    baseline: float
    unit: str = "s"
    goal: float = 2
    more_is_better: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline if self.more_is_better else self.baseline / self.ours


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


def call(work: Callable[[], object], repeat: int = 3) -> float:
    """The least of several timings of a call in this process."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeat))


def python(code: str, repeat: int = 1) -> Usage:
    """The time and peak memory of a script in a fresh process. It can import these files."""
    # A child's own high-water mark; what wait4 reports starts from its parent's.
    peak = (
        "import atexit, os, pathlib\n"
        "atexit.register(lambda: os.write({fd}, pathlib.Path('/proc/self/status').read_bytes()))\n"
    )

    def once() -> Usage:
        reader, writer = os.pipe()
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", peak.format(fd=writer) + code],
            env={**os.environ, "PYTHONPATH": str(HERE)},
            pass_fds=[writer],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = time.perf_counter() - start
        os.close(writer)
        with os.fdopen(reader) as status:
            marks = [line.split()[1] for line in status if line.startswith("VmHWM")]
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        return Usage(seconds, int(marks[0]) / 1024 if marks else float("nan"))

    return min((once() for _ in range(repeat)), key=lambda usage: usage.seconds)


def command(*arguments: object, repeat: int = 1) -> Usage:
    """The time and peak memory of a mortaudit command."""
    words = [str(argument) for argument in arguments]
    start = f"import sys, mortaudit.cli\nsys.argv[1:] = {words!r}\n"
    return python(f"{start}sys.exit(mortaudit.cli.program())", repeat)
