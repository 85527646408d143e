"""WHO's columns, turned into the package's tables."""

from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.lists import LISTS
from mortaudit.core.errors import InputError
from mortaudit.sources import irregular, reference, table
from mortaudit.sources.named_columns import LINE, numbers

DEATH_CELLS = [f"deaths{i}" for i in range(2, 27)]
POPULATION_CELLS = [f"pop{i}" for i in range(2, 27)]
_AREA = ["country", "admin1", "subdiv", "year"]
DEATH_COLUMNS = [*_AREA, "list", "cause", "sex", "frmat", "deaths1", *DEATH_CELLS]
DEATH_NUMBERS = ["country", "year", "deaths1", *DEATH_CELLS]
HEADERS = {
    "deaths": DEATH_COLUMNS,
    "population": [*_AREA, "sex", "frmat", "pop1", *POPULATION_CELLS],
    "availability": [*_AREA, "name", "list"],
    "notes": ["country", "year", "note"],
    "names": ["country", "name"],
}
"""The columns by which each kind of table is known."""

_SEXES = {"1": "male", "2": "female", "9": "unknown"} | {key: key for key in irregular.LETTERS}
FORMATS = ages.WHO_FORMATS | {code.removeprefix("0"): b for code, b in ages.WHO_FORMATS.items()}
"""A spreadsheet leaves one digit of 00 to 09."""
_STRAYS = ", \t\xa0"
_LARGEST_SUPPRESSED = {"DEU": 2}
"""From the supplement's own note: Germany blanks every count under 3."""
_LARGEST_COUNT = 80_000_000
"""More than die in the world in a year, and small enough that 25 cells cannot overflow."""


@cache
def _who_codes() -> dict[int, tuple[str, str]]:
    codes = reference.bundled("who_codes.csv").fill_null("")
    return {code: (iso3, region) for code, iso3, region in codes.iter_rows()}


def _with_areas(raw: pl.DataFrame) -> pl.DataFrame:
    """Add ``iso3`` and ``region``. An area that the package does not know keeps WHO's code."""
    areas = {code: _who_codes().get(code, (f"WHO{code}", "")) for code in raw["country"].unique()}

    def area(part: int) -> pl.Expr:
        named = {code: names[part] for code, names in areas.items()}
        return pl.col("country").replace_strict(named, return_dtype=pl.String)

    region = area(1)
    for column in ("admin1", "subdiv"):
        if column in raw and raw[column].null_count() < raw.height:
            code = pl.col(column).fill_null("").str.to_uppercase().str.strip_suffix(".0")
            region = (region + " " + code).str.strip_chars()
    return raw.with_columns(iso3=area(0), region=region)


def _require(name: str, raw: pl.DataFrame, column: str, valid: pl.Expr, remedy: str) -> None:
    wrong = raw.select(column, LINE).filter(raw.select(~valid.fill_null(False)).to_series())
    if wrong.height:
        value, line = wrong.row(0)
        shown = "blank" if value in (None, "") else repr(value)[:40]
        raise InputError(f"{name}, line {line}: {column} is {shown}, but must be {remedy}.")


def _coded(
    name: str, raw: pl.DataFrame, column: str, meanings: Mapping, kind: pl.DataType | None = None
) -> pl.Expr:
    """What each value of a coded column means, whatever its case or padding."""
    written = {
        value: meanings.get(value.strip(_STRAYS).upper() if isinstance(value, str) else value)
        for value in raw[column].unique()
    }
    known = [value for value, meaning in written.items() if meaning is not None]
    if len(known) < len(written):
        choices = ", ".join(map(str, meanings))
        _require(name, raw, column, pl.col(column).is_in(known), f"one of WHO's codes ({choices})")
    return pl.col(column).replace_strict(written, return_dtype=kind)


def _placed(name: str, raw: pl.DataFrame) -> pl.DataFrame:
    _require(name, raw, "country", pl.col("country") > 0, "WHO's number for a country")
    _require(name, raw, "year", pl.col("year").is_between(1900, 2099), "a year")
    return _with_areas(raw)


def _list(name: str, raw: pl.DataFrame) -> pl.Expr:
    return _coded(name, raw, "list", {code: code for code in LISTS if not code.endswith("D")})


def _sex(raw: pl.DataFrame) -> pl.Expr:
    """Letters and blanks are left for ``irregular`` to settle and report."""
    meanings = {
        value: _SEXES.get(str(value).strip(_STRAYS).upper().removesuffix(".0"), irregular.NO_SEX)
        for value in raw["sex"].unique()
    }
    kind = pl.Enum(sorted({*_SEXES.values(), irregular.NO_SEX}))
    meanings.pop(None, None)
    return pl.col("sex").replace_strict(meanings, default=irregular.NO_SEX, return_dtype=kind)


def deaths(name: str, raw: pl.DataFrame) -> pl.DataFrame:
    """The deaths table, from WHO's columns with ``DEATH_NUMBERS`` already numbers.

    Its text columns are enumerations in alphabetical order, which are quick to sort and group.
    Repeats, and sexes and codes that are oddly written, are left for ``irregular.settle``.
    """
    raw = raw.with_columns(_of_runs(name, raw))
    counts = ["deaths1", *DEATH_CELLS]
    extremes = raw.select(
        low=pl.min_horizontal(pl.min(*counts)), high=pl.max_horizontal(pl.max(*counts))
    )
    if (extremes["low"][0] or 0) < 0 or (extremes["high"][0] or 0) > _LARGEST_COUNT:
        for column in counts:
            possible = pl.col(column).fill_null(0).is_between(0, _LARGEST_COUNT)
            _require(name, raw, column, possible, "a count of deaths")
    raw = raw.with_columns(pl.col("cause").fill_null(""))
    written = raw["cause"].unique()
    tidy = written.str.to_uppercase().str.replace(".", "", literal=True)
    tidy = tidy.replace("", irregular.NO_CODE)
    cause = pl.col("cause") if tidy.equals(written) else pl.col("cause").replace(written, tidy)
    total, stated, cells = pl.col("deaths1"), pl.col("stated"), pl.col("cells")
    blank = pl.col("blank")
    raw = raw.with_columns(
        pl.col(counts).cast(pl.Int32),
        cause=cause.cast(_enum(tidy)),
        sex=_sex(raw),
        blank=_blank_mask(raw, DEATH_CELLS[:-1]),
    ).with_columns(pl.col(DEATH_CELLS).fill_null(0))
    # A blank is an unused or merged band, unless the country blanks whole counts that year.
    blanked = total.is_null() & (pl.col("cause").cast(pl.String) != irregular.GARBLED)
    suppressing = blanked.any().over("country", "year") if raw["deaths1"].has_nulls() else False
    raw = raw.with_columns(cells=pl.sum_horizontal(DEATH_CELLS), suppressing=suppressing)

    limit, gaps = pl.col("limit"), blank & stated
    withheld = pl.col("suppressing") & (total.is_null() | ((cells < total) & (gaps != 0)))
    excess = (cells > total).fill_null(False)
    # Norway's NS has two forms, so a band missing there is no contradiction.
    merged = ~pl.col("suppressing") & (gaps != 0) & (stated != ages.WHO_FORMATS["NS"])
    stray = (stated != 0) & ((blank | stated) != ages.FINEST)
    bands = pl.when(pl.col("suppressing")).then(stated).otherwise(stated - gaps)
    rows = raw.select(
        "iso3",
        "region",
        pl.col("year").cast(pl.Int32),
        "sex",
        "list",
        "cause",
        deaths_min=total.fill_null(cells.clip(lower_bound=limit.is_not_null().cast(pl.Int32))),
        deaths_max=total.fill_null(limit) if raw["deaths1"].has_nulls() else total,
        # With no ages at all, every death is of unknown age, and no band need be merged.
        bands=pl.when(bands == 0).then(ages.FINEST).otherwise(bands | 1),
        hidden=pl.when(withheld).then(gaps).otherwise(0),
        hidden_max=pl.when(withheld).then(limit),
        age_fault=excess | merged | stray,
        **dict(zip(table.AGE_COLUMNS[:-1], map(pl.col, DEATH_CELLS), strict=False)),
        age_unknown=pl.col("deaths26") + pl.when(withheld).then(0).otherwise(total - cells),
    )
    if (unusable := raw.select(excess | ((stated == 0) & (cells > 0))).to_series()).any():
        rows = rows.with_columns(
            *(pl.col(column) * ~unusable for column in table.AGE_COLUMNS[:-1]),
            age_unknown=pl.when(unusable).then("deaths_min").otherwise("age_unknown"),
        )
    return rows.cast({key: kind for key, kind in table.SCHEMA.items() if kind != pl.String})


def deaths_from_text(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """The same, from WHO's columns as text."""
    return deaths(name, numbers(name, text, DEATH_NUMBERS))


def _of_runs(name: str, raw: pl.DataFrame) -> pl.DataFrame:
    """What follows from a row's area, year, list and format, read once for each run of rows."""
    shared = pl.col(*_AREA, "list", "frmat")
    starts = raw.select(pl.any_horizontal(shared.ne_missing(shared.shift()))).to_series()
    starts = starts.scatter(0, True) if raw.height else starts
    firsts = _placed(name, raw.select(shared, LINE).filter(starts))
    read = firsts.select(
        "iso3",
        "region",
        list=_list(name, firsts),
        stated=_coded(name, firsts, "frmat", FORMATS, pl.Int32()),
        limit=pl.col("iso3").replace_strict(
            _LARGEST_SUPPRESSED, default=None, return_dtype=pl.Int32
        ),
    )
    coded = read.cast({key: _enum(read[key]) for key in ("iso3", "region", "list")})
    return coded[starts.cum_sum() - 1]


def _enum(values: pl.Series) -> pl.Enum:
    return pl.Enum(values.unique().sort())


def _blank_mask(raw: pl.DataFrame, cells: Sequence[str]) -> pl.Expr:
    """A bit for each blank cell. Most columns have no blank, and cost nothing."""
    bits = [
        pl.col(column).is_null().cast(pl.Int32) * (1 << bit)
        for bit, column in enumerate(cells)
        if raw[column].has_nulls()
    ]
    return pl.sum_horizontal(bits) if bits else pl.lit(0, pl.Int32)


def population(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """A user's denominators, of which none may be in doubt."""
    usable, found = irregular.settle_population(population_as_written(name, text))
    if (doubts := irregular.set_aside(found)).height:
        iso3, year, kind = doubts.sort(table.SLICE).select("iso3", "year", "kind").row(0)
        raise InputError(
            f"{name} has {irregular.SET_ASIDE[kind]} in the population of {iso3} in {year}; keep "
            "one row for each sex."
        )
    return usable


def population_as_written(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """Denominators. A row whose ages do not sum to its total, within 1%, keeps only the total."""
    raw = numbers(name, text, ["country", "year"])
    raw = _placed(name, numbers(name, raw, ["pop1", *POPULATION_CELLS], whole=False))
    stated = _coded(name, raw, "frmat", FORMATS)
    sums = (pl.sum_horizontal(POPULATION_CELLS) / pl.col("pop1") - 1).abs() < 0.01
    bands = stated - (stated & _blank_mask(raw, POPULATION_CELLS[:-1]))
    found = raw.filter(pl.col("pop1") > 0).select(
        *table.UNIT,
        sex=_sex(raw),
        population="pop1",
        bands=pl.when(sums).then(bands | 1).otherwise(1),
        **{
            column: pl.col(cell).fill_null(0)
            for column, cell in zip(table.AGE_COLUMNS, POPULATION_CELLS, strict=True)
        },
    )
    return found.cast(table.POPULATION_SCHEMA)


def availability(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """The country-years that WHO says it holds, and in which list."""
    raw = _placed(name, numbers(name, text, ["country", "year"]))
    return raw.select(*table.UNIT, list=_list(name, raw)).cast(table.AVAILABILITY_SCHEMA)


def notes(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """WHO's notes on the territory that a country's figures cover."""
    raw = _placed(name, numbers(name, text, ["country", "year"]))
    tidy = pl.col("note").str.replace_all(r"\s+", " ")
    return raw.select("iso3", "year", tidy).cast(table.NOTES_SCHEMA)


def names(name: str, text: pl.DataFrame) -> pl.DataFrame:
    """WHO's names for its areas."""
    raw = _with_areas(numbers(name, text, ["country"]).drop_nulls("country"))
    return raw.filter(pl.col("region") == "").select("iso3", "name")
