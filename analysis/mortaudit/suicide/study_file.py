"""A table of studies, read and checked: the bundled one, or a user's."""

import re
from collections.abc import Collection
from functools import cache

import pandas as pd
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.paths import DATA
from mortaudit.core.words import listing
from mortaudit.sources import reference, study_table
from mortaudit.sources.choose import Columns, Table
from mortaudit.sources.named_columns import LINE, column_key, numbers
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.partition import ROUNDING, UNSPECIFIED
from mortaudit.suicide.tree import METHODS, POISONS

MAX_ROWS = 2000

_COUNTS = ("first_year", "last_year", "deaths", "of_suicides")
_FORM = study_table.Form(
    option="--study-columns",
    meanings={
        "iso3": "the country's code",
        "method": "the method",
        "source_type": "the kind of source",
        "first_year": "the first year of the deaths",
        "last_year": "the last year of the deaths",
        "deaths": "the number of suicides by the row's method",
        "of_suicides": "the number of suicides by all methods",
        "share": "the method's share of suicides",
        "sex": "the sex",
        "national": "whether the study is national",
        "place": "the district studied",
        "citation": "the study's source",
        "status": "how far that source was checked",
    },
    numbers=(*_COUNTS, "share"),
    required=("iso3", "method", "source_type"),
    other_names={"gender": "sex"}
    | dict.fromkeys(("year_start", "start_year", "year"), "first_year")
    | dict.fromkeys(("year_end", "end_year"), "last_year"),
)
_GROUPS = {name: {name} for name in (*METHODS, UNSPECIFIED)} | {"poisoning_all": POISONS}
_SEXES = {"": "both", "both": "both", "all": "both", "both sexes": "both", "total": "both"} | {
    word: sex for sex in ("male", "female") for word in (sex, sex[0], f"{sex}s")
}
_NATIONAL = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "0", ""), False
)
_YEARS = range(1900, 2100)


@cache
def bundled_studies() -> pd.DataFrame:
    """The studies that the package carries, as `read_studies` returns them."""
    return read_studies(DATA / "suicide/studies.csv").assign(added=False)


def read_studies(studies: Table, columns: Columns = None) -> pd.DataFrame:
    """Checked rows, each with a ``group`` of methods, its ``share``, and ``where`` it was read."""
    read = study_table.read(studies, _FORM, columns)
    name, unit = read.name, read.unit
    if not 0 < len(read.text) <= MAX_ROWS:
        raise InputError(f"{name} has {len(read.text):,} rows; give between 1 and {MAX_ROWS:,}.")
    text = read.text.with_columns(pl.exclude(LINE).str.replace(r"(?i)^(n/?a|nan)$", ""))
    years = pl.coalesce(
        pl.col(name).str.extract(r"^([0-9]{4} ?[/–-] ?[0-9]+)$") for name in _COUNTS[:2]
    )
    for line, span in text.select(LINE, years).drop_nulls().head(1).iter_rows():
        raise InputError(
            f"{name}, {unit} {line}: {span} is no single year. Give a fiscal year as the year in "
            "which it ends, and a longer span as first_year and last_year."
        )
    percent = text["share"].str.ends_with("%").to_numpy()
    text = text.with_columns(pl.col("share").str.strip_chars_end("% "))
    cells = numbers(
        name, numbers(name, text, _COUNTS, unit=unit), ["share"], whole=False, unit=unit
    )
    rows = to_pandas(cells).astype(dict.fromkeys(_FORM.numbers, float))
    rows.loc[percent, "share"] /= 100
    checked = [_checked(row, f"{name}, {unit} {row[LINE]}") for row in rows.to_dict("records")]
    table = pd.DataFrame(checked).drop(columns=[LINE, "method"]).assign(added=True)
    table["citation"] = table["citation"].replace("", name)
    table["status"] = table["status"].replace("", "not stated")
    # A local study with no named place is taken to have a place of its own.
    table["place"] = table["place"].mask(table["place"] == "", table["citation"])
    table["place"] = table["place"].mask(table.pop("national"), "")
    # Two spellings of a place would count one study's deaths twice.
    table["place"] = table["place"].groupby(table["place"].map(column_key)).transform("first")
    return table


def _checked(row: dict, where: str) -> dict:
    def one_of(column: str, value: str, allowed: Collection[str], advice: str = "") -> str:
        if value not in allowed:
            advice = advice or f"one of {listing(allowed, 'or')}"
            raise InputError(f"{where}: {column} is {row[column][:40]!r}; write {advice}.")
        return value

    words = {name: re.sub(r"[\s_]+", " ", row[name].casefold()) for name in ("sex", "source_type")}
    names = [one_of("method", column_key(part), _GROUPS) for part in row["method"].split("+")]
    group = frozenset().union(*(_GROUPS[name] for name in names))
    if UNSPECIFIED in group and len(group) > 1:
        raise InputError(f"{where}: unspecified is joined to a method; give it a row of its own.")
    first, last = pd.Series([row["first_year"], row["last_year"]]).ffill().bfill()
    if pd.notna(first) and not (first in _YEARS and last in _YEARS and first <= last):
        raise InputError(f"{where}: {first:.0f} to {last:.0f} is no span of years; correct it.")
    countries, kinds = reference.area_names(), default_assumptions().sources
    return row | {
        "iso3": one_of("iso3", row["iso3"].upper(), countries, "a country's code, such as IND"),
        "source_type": one_of("source_type", words["source_type"], kinds),
        "sex": _SEXES[one_of("sex", words["sex"], _SEXES, "both, male or female")],
        "national": _NATIONAL[one_of("national", row["national"].lower(), _NATIONAL, "yes or no")],
        "first_year": first,
        "last_year": last,
        "group": group,
        "share": _share(row["deaths"], row["of_suicides"], row["share"], where),
        "where": where,
    }


def _share(deaths: float, of_suicides: float, printed: float, where: str) -> float:
    if of_suicides == 0 or deaths > of_suicides:
        raise InputError(f"{where}: of_suicides must be above 0 and at least deaths; correct it.")
    if printed > 1:
        raise InputError(f"{where}: share is {printed:g}; write 0.25 or 25% for a quarter.")
    counted = deaths / of_suicides
    if abs(counted - printed) > ROUNDING:
        raise InputError(f"{where}: share is not deaths over of_suicides; correct or clear it.")
    if pd.isna(counted) and pd.isna(printed):
        raise InputError(f"{where} has no figure; give share, or deaths and of_suicides.")
    return printed if pd.isna(counted) else counted
