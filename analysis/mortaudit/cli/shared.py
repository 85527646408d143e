"""The options that commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mortaudit.cli.output import PICTURES, TABLES
from mortaudit.core.finding import SEVERITIES

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]
Options = argparse.Namespace

_SHARED: dict[str, dict[str, Any]] = {
    "format": {
        "choices": ["table", "csv", "json"],
        "help": "how to print the result (default: table, or by the ending of --out)",
    },
    "out": {"type": Path, "metavar": "FILE"},
    "country": {"metavar": "NAME", "help": "a code, name or WHO region; or several, with commas"},
    "years": {"metavar": "YEARS", "help": "a year or a window, such as 2021-2023"},
    "release": {"metavar": "NAME", "help": "a stored release (default: the current one)"},
    "from": {
        "dest": "source",
        "type": Path,
        "metavar": "FILE",
        "nargs": "+",
        "action": "extend",
        "help": "work on your own files; a pattern or several make one data set",
    },
    "layout": {
        "metavar": "FILE",
        "help": "how to read them: a saved layout, or a publisher's name",
    },
    "columns": {
        "metavar": "MAP",
        "action": "append",
        "help": "answers and amendments, such as cause=CAUSA,deaths=CUENTA",
    },
    "where": {
        "metavar": "COLUMN=VALUE",
        "action": "append",
        "help": "keep only these rows; != leaves them out",
    },
    "population": {"type": Path, "metavar": "FILE", "help": "your own population figures"},
    "fail-on": {"choices": SEVERITIES, "help": "exit 1 on a finding this grave or graver"},
}

OWN_DATA = ("from", "layout", "columns", "where")
"""The options of a command that works on a user's deaths ..."""
READING = ("source", *OWN_DATA[1:])
"""... and the arguments of its function."""


def command(
    commands: Commands,
    name: str,
    about: str,
    run: Callable[[Options], int | None],
    *shared: str,
    plot: bool = True,
    page: bool = False,
) -> argparse.ArgumentParser:
    """Add a command that calls ``run`` and takes the named shared options.

    ``plot`` and ``page`` say whether ``--out`` can write its result as a picture, and as HTML.
    """
    parser = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
    endings: Sequence[str] = ()
    for option in shared:
        argument = parser.add_argument(f"--{option}", **_SHARED[option])
        if option == "out":
            endings = (*TABLES, *PICTURES * plot, *["html"] * page)
            argument.help = f"write the result as .txt, .{', .'.join(endings)}"
    parser.set_defaults(run=run, endings=endings)
    return parser


def given(options: Options, *names: str) -> dict[str, Any]:
    """The named options that the user set, so that defaults are written once, in the function."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}
