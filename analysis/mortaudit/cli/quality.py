"""``quality``."""

import mortaudit
from mortaudit.cli.output import exit_status, is_page, show
from mortaudit.cli.shared import OWN_DATA, READING, Commands, Options, command, given


def register(commands: Commands) -> None:
    """Add the command."""
    shared = ("format", "out", "country", "years", "release", *OWN_DATA, "population")
    about = "audit your own deaths, or a country's in the store"
    quality = command(commands, "quality", about, _quality, *shared, "fail-on", page=True)
    quality.epilog = "With --out FILE.html, the audit is written as one page."
    quality.add_argument(
        "--show",
        choices=["findings", "figures", "left-out"],
        default="findings",
        help="the findings (the default), every check's figure, or the lines that were set aside",
    )
    quality.add_argument(
        "--small-counts",
        action="store_true",
        help="give exact figures for your own data, not rounded ones",
    )


def _quality(options: Options) -> int:
    names = (*READING, "country", "years", "release", "population", "small_counts")
    audit = mortaudit.quality(**given(options, *names))
    if is_page(options):
        from mortaudit.core.progress import say
        from mortaudit.publish.pages import quality

        say(f"{audit.summary()} Wrote {quality.write(audit, options.out)}.")
    elif options.show == "findings":
        show(audit, options)
    else:
        from mortaudit.core.result import Result

        table = audit.figures if options.show == "figures" else audit.left_out
        show(Result(table=table, notes=audit.notes), options)
    return exit_status(audit, options)
