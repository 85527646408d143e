"""The options that commands share, and how a result is printed."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mortaudit.core.finding import SEVERITIES, any_at_least

if TYPE_CHECKING:
    from mortaudit.core.result import Result

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]
Options = argparse.Namespace

_SHARED: dict[str, dict[str, Any]] = {
    "format": {
        "choices": ["table", "csv", "json"],
        "help": "how to print the result (default: table, or by the ending of --out)",
    },
    "out": {"type": Path, "metavar": "FILE", "help": "write the result to a file"},
    "country": {"metavar": "ISO3", "help": "one country, or several with commas"},
    "years": {"metavar": "YEARS", "help": "a year or a window, such as 2021-2023"},
    "release": {"metavar": "NAME", "help": "a stored release (default: the current one)"},
    "from": {"dest": "source", "type": Path, "metavar": "FILE", "help": "work on your own file"},
    "columns": {"metavar": "MAP", "help": "its columns, such as cause=CAUSA,deaths=CUENTA"},
    "population": {"type": Path, "metavar": "FILE", "help": "your own population figures"},
    "fail-on": {"choices": SEVERITIES, "help": "exit 1 on a finding this grave or graver"},
}


def command(
    commands: Commands, name: str, about: str, run: Callable[[Options], int | None], *shared: str
) -> argparse.ArgumentParser:
    """Add a command that calls ``run`` and takes the named shared options."""
    parser = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
    for option in shared:
        parser.add_argument(f"--{option}", **_SHARED[option])
    parser.set_defaults(run=run)
    return parser


def given(options: Options, *names: str) -> dict[str, Any]:
    """The named options that the user set, so that defaults are written once, in the function."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def show(result: Result, options: Options) -> int:
    """Print a result as ``--format`` and ``--out`` ask, and return the exit status."""
    from mortaudit.core import export, frames
    from mortaudit.core.files import write_whole

    out: Path | None = getattr(options, "out", None)
    form = getattr(options, "format", None) or ending(options)
    if form == "json":
        text = export.to_json(result.to_json()) + "\n"
    elif form == "csv":
        text = export.to_csv(result.held())
    else:
        table = _aligned(frames.cells(result.held()))
        text = "\n\n".join(filter(None, [table, result.summary()])) + "\n"
    if out:
        write_whole(out, text)
    else:
        sys.stdout.write(text)
    for note in result.notes:
        print(f"Note: {note}", file=sys.stderr)
    return exit_status(result, options)


def ending(options: Options) -> str:
    """The kind of file that ``--out`` names, such as ``html``."""
    out: Path | None = getattr(options, "out", None)
    return out.suffix.lower()[1:] if out else ""


def exit_status(result: Result, options: Options) -> int:
    """1 if a finding reaches ``--fail-on``, else 0."""
    threshold = getattr(options, "fail_on", None)
    return int(threshold is not None and any_at_least(result.findings, threshold))


def _aligned(table: dict[str, list]) -> str:
    """Columns for a terminal: text to the left, numbers to the right, blanks for the unknown."""

    def cell(value: object) -> str:
        if value is None:
            return ""
        if isinstance(value, float):
            return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return "".join(letter if letter.isprintable() else " " for letter in str(value))

    if not any(table.values()):
        return ""
    columns = []
    for name, values in table.items():
        cells, worded = [name, *map(cell, values)], any(isinstance(v, str | bool) for v in values)
        pad, width = str.ljust if worded else str.rjust, max(map(len, cells))
        columns.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
