"""``inspect``."""

from argparse import Namespace
from pathlib import Path

import mortaudit
from mortaudit.cli.output import show
from mortaudit.cli.shared import OWN_DATA, READING, Commands, Options, command, given
from mortaudit.core.errors import InputError


def register(commands: Commands) -> None:
    """Add the command."""
    about = "show how a table will be read, and every open question"
    shared = (*OWN_DATA[1:], "country", "years", "population", "format")
    inspect = command(commands, "inspect", about, _inspect, *shared)
    inspect.epilog = "The exit status is 2 while a question is open."
    inspect.add_argument("source", nargs="+", type=Path, metavar="FILE")
    inspect.add_argument(
        "--out",
        type=Path,
        metavar="LAYOUT.toml",
        help="save the layout, to edit and give as --layout",
    )


def _inspect(options: Options) -> int:
    if options.out and options.out.suffix.lower() not in (".toml", ".txt", ""):
        raise InputError(f"A layout cannot be written as {options.out}; end --out in .toml.")
    inspection = mortaudit.inspect(
        **given(options, *READING, "country", "years", "population", "out")
    )
    show(inspection, Namespace(format=options.format, endings=()))
    return 2 if inspection.questions else 0
