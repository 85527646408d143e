"""Commands."""

from mortaudit.cli.shared import Commands


def register(commands: Commands) -> None:
    """Add the commands."""
