"""Checks of the rows themselves: their sums, repeats, blanks and codes."""

from __future__ import annotations

import polars as pl

from mortaudit.audit.quality.edits import Edit
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import NEEDS_FETCH, Measure, Unanswered, is_small, portion
from mortaudit.codes import ages
from mortaudit.core.words import listing, number

_MOST_CODES_NAMED = 4


def totals(unit: CountryYear) -> Measure:
    """The largest gap between a total and the rows that it should be the sum of."""
    reading, place = unit.data.reading, ""
    if reading and not reading.who_layout:
        if reading.mismatches is None:
            raise Unanswered("the file has no totals beside their parts")
        rows = _own(reading.mismatches, unit).select("line", gap=pl.col("stated") - pl.col("parts"))
        line, gap = max(rows.iter_rows(), key=lambda row: abs(row[1]), default=(0, 0))
        place = f" at line {line}" + f", one of {rows.height} that differ," * (rows.height > 1)
    elif unit.detailed and unit.index["total"]:
        total, least, most = (unit.index[key] for key in ("total", "listed_min", "listed_max"))
        gap = total - min(max(total, least), most)
    else:
        raise Unanswered("the list's rows are not the parts of a total")
    # An export that says it hides small rows is not at fault for doing so.
    hidden = bool(reading and reading.hides) and gap > 0
    sentence = (
        f"The total{place} is {'above' if gap > 0 else 'below'} the sum of its parts by "
        f"{unit.say(abs(gap))}{', as the export leaves out small rows' * hidden}."
    )
    share = abs(gap) / unit.held
    return Measure.between(
        share,
        share,
        sentence,
        figures={"gap": gap, "of": unit.held},
        withheld=unit.protect and is_small(abs(gap)),
        gravest="note" if hidden else "error",
    )


def age_format(unit: CountryYear) -> Measure:
    """Rows in WHO's layout whose cells contradict their format code or their own total."""
    if unit.data.reading and not unit.data.reading.who_layout:
        raise Unanswered("only WHO's layout has age formats")
    faults, rows = unit.index["age_faults"], max(unit.index["rows"], 1)
    sentence = (
        f"In {number(faults)} of {number(rows)} rows the age cells contradict the stated format "
        "or total; they are merged into wider bands, or counted as of unknown age."
    )
    return Measure.between(faults / rows, faults / rows, sentence, figures={"rows": faults})


def duplicates(unit: CountryYear) -> Measure:
    """Rows that repeat an earlier row, or records that repeat its identifier."""
    if unit.data.reading is None:  # The store refuses a file that repeats a row.
        return _of_held(unit, 0, "are in repeated rows")
    if unit.data.reading.duplicates is None:
        raise Unanswered("the records have no identifier; name one with --columns id=COLUMN")
    rows = _own(unit.data.reading.duplicates, unit)
    first = rows["line"][0] if rows.height else None
    predicate = f"are in rows that repeat an earlier one, first at line {first}"
    return _of_held(unit, int(rows["deaths"].sum()), predicate, first_line=first)


def unknown_age(unit: CountryYear) -> Measure:
    """Deaths with no age."""
    if not any(held.cells[: ages.UNKNOWN].any() for held in unit.deaths.values()):
        raise Unanswered("the data have no ages")
    deaths = sum(int(held.cells[ages.UNKNOWN]) for held in unit.deaths.values())
    return _of_held(unit, deaths, "have no age")


def unknown_sex(unit: CountryYear) -> Measure:
    """Deaths with no sex."""
    if "all" in unit.deaths:
        raise Unanswered("the data are not divided by sex")
    held = unit.deaths.get("unknown")
    return _of_held(unit, int(held.cells.sum()) if held else 0, "have no sex")


def invalid_codes(unit: CountryYear) -> Measure:
    """Deaths whose code is missing, malformed, or in no category of ICD-10."""
    reading, predicate = unit.data.reading, "have a cause that is missing or is no ICD code"
    unread: list[int] = []
    if reading and reading.uncoded is not None:
        unread = _own(reading.uncoded, unit)["line"].head(1).to_list()
    # What stands in place of a code may be a person's details, so only its line is given.
    return _edit(unit, "invalid_codes", predicate, *(f"line {line}" for line in unread))


def impossible_sex(unit: CountryYear) -> Measure:
    """Deaths from a cause that belongs to the other sex."""
    unknown_sex(unit)
    return _edit(unit, "impossible_sex", "have a cause that belongs to the other sex")


def impossible_age(unit: CountryYear) -> Measure:
    """Deaths from a cause that all but never occurs at their age."""
    unknown_age(unit)
    return _edit(unit, "impossible_age", "have a cause that is all but impossible at their age")


def not_underlying(unit: CountryYear) -> Measure:
    """Deaths under a code that ICD's rules never select as the underlying cause."""
    return _edit(unit, "not_underlying", "have a code that cannot be an underlying cause")


def _edit(unit: CountryYear, check: str, predicate: str, *places: str) -> Measure:
    if not unit.detailed:
        raise Unanswered("a condensed list has no single codes")
    if unit.data.summary:
        raise Unanswered(NEEDS_FETCH)
    deaths, found = unit.failed.get(check, Edit())
    codes = [code for code in found if code != "?"]
    named = [*places, *codes[:_MOST_CODES_NAMED], *["others"] * (len(codes) > _MOST_CODES_NAMED)]
    return _of_held(unit, deaths, predicate + f": see {listing(named)}" * bool(named), codes=codes)


def _of_held(unit: CountryYear, deaths: int, predicate: str, **figures: object) -> Measure:
    return portion(deaths, deaths, unit.held, "deaths", predicate, unit.protect, **figures)


def _own(rows: pl.DataFrame, unit: CountryYear) -> pl.DataFrame:
    return (
        rows.filter((rows["iso3"] == unit.iso3) & (rows["year"] == unit.year))
        if rows.height
        else rows
    )
