"""``report``, ``update``, ``brief`` and ``diff``."""

from pathlib import Path

import mortaudit
from mortaudit.cli.output import show
from mortaudit.cli.shared import Commands, Options, command, given
from mortaudit.core import destination


def register(commands: Commands) -> None:
    """Add the commands that publish."""
    about = "run the analyses and write the site"
    report = command(commands, "report", about, _report, "format", "release")
    about = "fetch WHO's release and rebuild the site if anything changed"
    update = command(commands, "update", about, _update, "format")
    for parser in (report, update):
        parser.add_argument(
            "--out", dest="folder", default="_site", metavar="DIR", help="(default: _site)"
        )
    report.add_argument("--site-url", metavar="URL", help="the address for pages to cite")
    update.add_argument("--base-url", metavar="URL", help="where WHO's zips are")
    update.add_argument(
        "--published", metavar="URL", help="the live site, to compare with and cite"
    )
    update.add_argument(
        "--max-loss", type=float, metavar="SHARE", help="fail if a release loses more than this"
    )

    brief = command(commands, "brief", "write one country's brief", _brief, "release")
    brief.add_argument("iso3", metavar="COUNTRY", help="its code or name")
    brief.add_argument(
        "--out", type=Path, metavar="FILE", help=".html or .pdf (default: ISO3.html)"
    )

    diff = command(commands, "diff", "compare two releases", _diff, "format", "out")
    for name in ("old", "new"):
        diff.add_argument(
            name, metavar=name.upper(), help="a release's name, or a path to its files"
        )


def _report(options: Options) -> int:
    return show(mortaudit.report(options.folder, **given(options, "release", "site_url")), options)


def _update(options: Options) -> int:
    chosen = given(options, "base_url", "published", "max_loss")
    return show(mortaudit.update(options.folder, **chosen), options)


def _brief(options: Options) -> None:
    file = mortaudit.brief(options.iso3, options.out, release=options.release)
    if not destination.is_stream(file):
        print(file)


def _diff(options: Options) -> int:
    return show(mortaudit.diff(options.old, options.new), options)
