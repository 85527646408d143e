"""``fetch``, ``ingest`` and ``releases``."""

import mortaudit
from mortaudit.cli.output import show
from mortaudit.cli.shared import Commands, Options, command, given


def register(commands: Commands) -> None:
    """Add the commands that fill and list the store."""
    naming = "the release's name (default: the date in its availability list, else the current)"
    about = "download WHO's current release and store what changed"
    fetch = command(commands, "fetch", about, _fetch, "format")
    fetch.add_argument("--base-url", metavar="URL", help="where WHO's zips are")
    fetch.add_argument("--release", metavar="NAME", help=naming)

    ingest = command(commands, "ingest", "store WHO's files from disk", _ingest, "format")
    ingest.add_argument("paths", nargs="+", metavar="PATH", help="zips, unpacked files or folders")
    ingest.add_argument("--release", metavar="NAME", help=naming)

    about = "list the stored releases"
    command(commands, "releases", about, _releases, "format", "out", plot=False)


def _fetch(options: Options) -> int:
    return show(mortaudit.fetch(**given(options, "base_url", "release")), options)


def _ingest(options: Options) -> int:
    return show(mortaudit.ingest(options.paths, release=options.release), options)


def _releases(options: Options) -> int:
    return show(mortaudit.releases(), options)
