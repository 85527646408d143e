"""``deaths``, ``causes`` and ``coverage``."""

import mortaudit
from mortaudit.cli.output import show
from mortaudit.cli.shared import OWN_DATA, READING, Commands, Options, command, given

_CAUSE = "all, a name such as suicide or stroke, or codes such as X60-X84,Y87.0"


def register(commands: Commands) -> None:
    """Add the commands that count."""
    shared = ("format", "out", "country", "years", "release", *OWN_DATA)
    about = "count deaths from any cause, with rates"
    deaths = command(commands, "deaths", about, _deaths, *shared, "population")
    deaths.add_argument("--cause", help=f"{_CAUSE} (default: all)")
    deaths.add_argument(
        "--by", metavar="COLS", help="from iso3,region,year,sex,age,method (default: iso3,year)"
    )
    deaths.add_argument("--ages", type=ages, help="where age bands start, such as 0,15,25,45,65")
    deaths.add_argument("--no-rates", dest="rates", action="store_false", help="counts alone")
    deaths.add_argument(
        "--redistribute",
        action="store_true",
        help="add the count once the deaths under vague codes are shared out",
    )
    deaths.add_argument(
        "--trend", action="store_true", help="the change a year between turning points, in percent"
    )
    deaths.add_argument(
        "--turns", type=int, metavar="N", help="the most turning points (default: 3)"
    )
    deaths.add_argument(
        "--standard",
        metavar="NAME|FILE",
        help="who (default), esp2013, esp1976, us2000, segi or a file",
    )
    deaths.add_argument(
        "--measure", metavar="NAME", help="add yll (years of life lost) or life_expectancy"
    )

    about = "rank the causes of death, before and after vague ones are shared out"
    causes = command(commands, "causes", about, _causes, *shared)
    causes.add_argument("--list", choices=["ghe", "nchs", "ons"], help="(default: ghe)")
    causes.add_argument(
        "--by", metavar="COLS", help="from iso3,region,year,sex,age (default: iso3,year)"
    )
    causes.add_argument("--ages", type=ages, help="where age bands start, such as 0,15,25,45,65")
    causes.add_argument("--region", metavar="NAME", help="one region, or one part of a country")
    causes.add_argument(
        "--measure", choices=["deaths", "yll"], help="rank by deaths, or by years of life lost"
    )
    causes.add_argument("--top", type=int, metavar="N", help="keep each group's first N causes")

    about = "say for each Member State whether its suicide methods are known"
    coverage = command(commands, "coverage", about, _coverage, *shared)
    coverage.add_argument("--cause", help="ask the same of another named set or codes")
    for option, meaning in {
        "--min-recorded": "weak below this ratio of recorded to estimated suicides",
        "--max-unspecified": "weak above this share of suicides with no method",
        "--max-undetermined": "weak above this share of undetermined among these and suicides",
    }.items():
        coverage.add_argument(option, type=float, metavar="SHARE", help=meaning)


def ages(text: str) -> list[int]:
    """Read ``--ages``."""
    return [int(age) for age in text.split(",")]


def _selection(options: Options) -> dict:
    return given(options, "cause", "country", "years", "release", *READING)


def _deaths(options: Options) -> int:
    names = (
        "by",
        "ages",
        "rates",
        "population",
        "standard",
        "measure",
        "redistribute",
        "trend",
        "turns",
    )
    more = given(options, *names)
    return show(mortaudit.deaths(**_selection(options), **more), options)


def _causes(options: Options) -> int:
    names = (
        "by",
        "list",
        "measure",
        "top",
        "ages",
        "region",
        "country",
        "years",
        "release",
        *READING,
    )
    return show(mortaudit.causes(**given(options, *names)), options)


def _coverage(options: Options) -> int:
    limits = given(options, "min_recorded", "max_unspecified", "max_undetermined")
    thresholds = mortaudit.Thresholds(**limits) if limits else None
    return show(mortaudit.coverage(**_selection(options), thresholds=thresholds), options)
