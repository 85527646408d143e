"""Progress and notes, on standard error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE = 1.5
"""Seconds that work may take in silence."""


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def step(label: str) -> Iterator[None]:
    """Name the work in hand, if it turns out to be slow."""
    timer = threading.Timer(_PATIENCE, say, [f"{label} ..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def bar(iterable: Any = None, *, label: str, total: int | None = None, unit: str = "it") -> Any:
    """A tqdm progress bar that appears only for slow work, and is sparing in a log file."""
    from tqdm import tqdm

    return tqdm(
        iterable,
        desc=label,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        delay=_PATIENCE,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 2,
    )
