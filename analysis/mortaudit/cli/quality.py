"""``quality``."""

from pathlib import Path

import mortaudit
from mortaudit.cli.output import exit_status, is_page, show
from mortaudit.cli.shared import OWN_DATA, READING, Commands, Options, command, given
from mortaudit.core import destination
from mortaudit.core.errors import InputError


def register(commands: Commands) -> None:
    """Add the command."""
    shared = ("format", "out", "country", "years", "release", *OWN_DATA, "population")
    about = "audit your own deaths, or a country's in the store"
    quality = command(commands, "quality", about, _quality, *shared, "fail-on", page=True)
    quality.epilog = "With --out FILE.html or FILE.pdf, the audit is written as a report."
    quality.add_argument(
        "--show",
        choices=["findings", "figures", "regions", "left-out"],
        default="findings",
        help="findings (the default), each check's figure, each region's, or the lines set aside",
    )
    quality.add_argument(
        "--rows", type=Path, metavar="FILE", help="also write the rows behind the findings, as CSV"
    )
    quality.add_argument(
        "--under-five",
        type=_number_or_file,
        metavar="RATE|FILE",
        help="deaths under five per 1,000 births, or a table of region and under_five",
    )
    quality.add_argument(
        "--small-counts",
        action="store_true",
        help="give exact figures for your own data, not rounded ones",
    )


def _number_or_file(text: str) -> float | Path:
    try:
        return float(text)
    except ValueError:
        return Path(text)


def _quality(options: Options) -> int:
    names = (*READING, "country", "years", "release", "population", "under_five", "small_counts")
    rows = options.rows
    if rows and (
        rows.suffix.lower() != ".csv" or rows.resolve() == Path(options.out or "").resolve()
    ):
        raise InputError(f"--rows cannot be written as {rows}; give it a .csv file of its own.")
    audit = mortaudit.quality(**given(options, *names))
    if rows:
        from mortaudit.core import export

        destination.write(rows, export.to_csv(audit.faulty_rows))
    if is_page(options, "pdf"):
        from mortaudit.core.progress import say
        from mortaudit.publish.pages import quality

        say(f"{audit.summary()} Wrote {quality.write(audit, options.out)}.")
    elif options.show == "findings":
        show(audit, options)
    else:
        from mortaudit.core.result import Result

        table = getattr(audit, options.show.replace("-", "_"))
        show(Result(table=table, notes=audit.notes), options)
    return exit_status(audit, options)
