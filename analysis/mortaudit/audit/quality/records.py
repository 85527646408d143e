"""Checks of the rows themselves: their sums, repeats, blanks and codes."""

from mortaudit.audit.quality.facts import CountryYear, portion
from mortaudit.audit.quality.measure import NEEDS_FETCH, Measure
from mortaudit.core.check import Unanswered
from mortaudit.core.disclosure import Bounds
from mortaudit.core.words import listing

_MOST_CODES_NAMED = 4


def totals(unit: CountryYear) -> Measure:
    """The largest gap between a total and the rows that it should be the sum of."""
    above, gap = unit["excess"].high > 0, unit["excess"] + unit["shortfall"]
    place = ""
    if "totals" in unit.lines:
        differ = unit["mismatches"]
        others = f", one of {unit.written(differ)} that differ," * (differ.low > 1)
        place = f" at line {unit.lines['totals']}{others}"
    # An export that says it hides small rows is not at fault for doing so.
    hidden = unit.scope.hides and above
    sentence = (
        f"The total{place} is {'above' if above else 'below'} the sum of its parts by "
        f"{unit.written(gap)}{', as the export leaves out small rows' * hidden}."
    )
    size = unit.stated(gap)
    figures = {"gap": size and (size if above else -size), "of": unit.stated(unit["held"])}
    gravest = "note" if hidden else "error"
    return Measure.between(
        gap / unit["held"], sentence, figures=figures, affected=gap, gravest=gravest
    )


def age_format(unit: CountryYear) -> Measure:
    """Rows in WHO's layout whose cells contradict their format code or their own total."""
    if not unit.scope.coded_rows:
        raise Unanswered("only WHO's layout has age formats")
    faults, rows = unit["age_faults"], unit["rows"]
    sentence = (
        f"In {unit.written(faults)} of {unit.written(rows)} rows the age cells contradict the "
        "stated format or total; they are merged into wider bands, or counted as of unknown age."
    )
    share = faults / rows
    share = Bounds(share.low, min(share.high, 1))
    return Measure.between(share, sentence, figures={"rows": unit.stated(faults)})


def duplicates(unit: CountryYear) -> Measure:
    """Rows that repeat an earlier row, or records that repeat its identifier."""
    first = unit.lines.get("duplicates")
    predicate = "are in rows that repeat an earlier one" + f", first at line {first}" * bool(first)
    return _of_held(unit, unit["duplicates"], predicate, first_line=first)


def unknown_age(unit: CountryYear) -> Measure:
    """Deaths with no age."""
    return _of_held(unit, unit["unknown_age"], "have no age")


def unknown_sex(unit: CountryYear) -> Measure:
    """Deaths with no sex."""
    return _of_held(unit, unit["unknown_sex"], "have no sex")


def invalid_codes(unit: CountryYear) -> Measure:
    """Deaths whose code is missing, malformed, or in no category of ICD-10."""
    return _edit(unit, "invalid_codes", "have a cause that is missing or is no ICD code")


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


def _edit(unit: CountryYear, check: str, predicate: str) -> Measure:
    if not unit.detailed:
        raise Unanswered("a condensed list has no single codes")
    if not unit.scope.single_codes:
        raise Unanswered(NEEDS_FETCH)
    deaths, by_code = unit.counts.get(check, Bounds()), unit.codes.get(check, {})
    # What stands in place of a code may be a person's details, so only its line is given.
    codes = sorted(by_code.keys() - {"?"}, key=lambda code: (-by_code[code].low, code))
    places = [f"line {unit.lines[check]}"] if check in unit.lines else []
    named = [*places, *codes[:_MOST_CODES_NAMED], *["others"] * (len(codes) > _MOST_CODES_NAMED)]
    return _of_held(unit, deaths, predicate + f": see {listing(named)}" * bool(named), codes=codes)


def _of_held(unit: CountryYear, deaths: Bounds, predicate: str, **figures: object) -> Measure:
    return portion(unit, deaths, unit["held"], "deaths", predicate, None, **figures)
