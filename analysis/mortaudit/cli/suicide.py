"""The commands that estimate the world's suicide methods, and score that estimate."""

from dataclasses import replace
from pathlib import Path

import mortaudit
from mortaudit.cli.output import show
from mortaudit.cli.shared import OWN_DATA, READING, Commands, Options, command, given
from mortaudit.core.errors import InputError

_TABLES = (
    "steps",
    "states",
    "rests_on",
    "balance",
    "bounds",
    "comparison",
    "value_of_information",
    "own_sources",
    "studies",
    "sensitivity",
    "diagnostics",
)
_BY_COUNTRY = {"states": "iso3", "bounds": "area", "studies": "iso3", "own_sources": "iso3"}


def register(commands: Commands) -> None:
    """Add ``methods`` and ``validate``."""
    shared = ("years", "release", "format", "out")
    about = "estimate suicides by method for every country, region and the world"
    parser = command(commands, "methods", about, _methods, "country", *OWN_DATA, *shared)
    parser.add_argument("--by", metavar="sex", help="give men and women apart")
    parser.add_argument("--model", help="only naive, adjusted or full (default: all three)")
    parser.add_argument("--studies", type=Path, metavar="FILE", help="add studies of your own")
    parser.add_argument(
        "--study-columns",
        metavar="MAP",
        action="append",
        help="which of their columns is which, such as of_suicides=n,ignore=design",
    )
    parser.add_argument("--show", choices=_TABLES, help="print this table in place of the shares")

    about = "score a model on places that are held out"
    parser = command(commands, "validate", about, _validate, *shared)
    parser.add_argument(
        "--holdout",
        help="country (default), region, agricultural, study, forecast, all; or investigations",
    )
    parser.add_argument(
        "--show",
        choices=("comparisons", "by_method", "by_country"),
        help="print this table in place of the scores",
    )


def _methods(options: Options) -> int:
    names = ("years", "by", "country", "model", "studies", "study_columns", "release", *READING)
    result = mortaudit.methods(**given(options, *names), sensitivity=options.show == "sensitivity")
    table = getattr(result, options.show or "table")
    if options.country and options.show in _BY_COUNTRY:
        table = table[table[_BY_COUNTRY[options.show]].isin(result.table["area"])]
    return show(replace(result, table=table), options)


def _validate(options: Options) -> int:
    result = mortaudit.validate(**given(options, "years", "holdout", "release"))
    if not hasattr(result, options.show or "table"):
        raise InputError("--show has no other table for the investigations; drop it.")
    return show(replace(result, table=getattr(result, options.show or "table")), options)
