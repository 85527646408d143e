"""Checks of injury deaths, and of the suicides that their vague codes could hide."""

from __future__ import annotations

from mortaudit.audit import tally
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import Measure, Unanswered, is_small, portion, share, span
from mortaudit.audit.quality.plausibility import un_figures
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.words import number, significant
from mortaudit.sources import reference

_ESTIMATE_REACH = 10
"""WHO's estimate for one year says little about years further off than this."""


def _enough(base: float, what: str) -> float:
    if base < SMALLEST_SHOWN:
        raise Unanswered(f"there are too few {what}")
    return base


def _injuries(unit: CountryYear) -> float:
    if unit.index["lumped"] and unit.index["total"]:  # A condensed list may then have no other row.
        return _enough(unit.index["external"], "injury deaths")
    return _enough(unit.count("external")[0], "injury deaths")


def one_external_code(unit: CountryYear) -> Measure:
    """The share of injury deaths under whichever code of no mechanism holds the most."""
    base, vague = _injuries(unit), [unit.index["lumped"]]
    if unit.revision == 11:
        raise Unanswered("the codes are not listed for ICD-11")
    vague += [unit.counts[name].recorded for name in ("unspecified_accident", "unspecified_event")]
    predicate = "are under one code that names no mechanism, so the count of suicides is unknown"
    return portion(max(vague), max(vague), base, "injury deaths", predicate, unit.protect)


def unspecified_mechanism(unit: CountryYear) -> Measure:
    """The share of injury deaths that are accidental or undetermined, and of no known kind."""
    base = _injuries(unit)
    if unit.counts["unspecified_accident"].reason == tally.LUMPED:
        raise Unanswered(tally.LUMPED)
    accidents, events = unit.count("unspecified_accident"), unit.count("unspecified_event")
    least, most = accidents[0] + events[0], accidents[1] + events[1]
    predicate = "are accidental or undetermined with no mechanism named"
    return portion(least, most, base, "injury deaths", predicate, unit.protect)


def undetermined_intent(unit: CountryYear) -> Measure:
    """Deaths of undetermined intent, as a share of these and suicides."""
    (least, most), suicides = unit.count("undetermined"), unit.count("suicide")[0]
    whole = "deaths by suicide or of undetermined intent"
    base = _enough(least + suicides, whole)
    return portion(least, most, base, whole, "are undetermined", unit.protect)


def unspecified_method(unit: CountryYear) -> Measure:
    """The share of suicides with no method."""
    base = _enough(unit.count("suicide")[0], "suicides")
    return portion(
        *unit.count("no_method"), base, "suicides", "have no method", not unit.small_counts
    )


def hidden_suicides(unit: CountryYear) -> Measure:
    """How many suicides there would be if every undetermined or unspecified injury were one."""
    recorded, doubtful, accidents = suicide_range(unit)
    most = _enough(recorded + doubtful, "suicides and injuries of unknown kind")
    withheld = unit.protect and is_small(recorded)
    sentence = (
        f"Recorded suicides number {unit.say(recorded)}, and would be up to "
        f"{number(doubtful + (SMALLEST_SHOWN - 1 if withheld else recorded))} if every injury of "
        f"undetermined intent{' and every accident with no mechanism' * accidents} were one"
    )
    if not withheld:
        sentence += f": {share(doubtful / most)} would then be hidden"
    if unit.redistributed >= SMALLEST_SHOWN and not withheld:
        sentence += f". Redistribution in proportion gives about {number(rounded(unit))}"
    figures, value = {"recorded": recorded, "most": most}, doubtful / most
    return Measure.between(value, value, f"{sentence}.", figures=figures, withheld=withheld)


def rounded(unit: CountryYear) -> float:
    """Suicides after redistribution, no finer than a model's figure deserves."""
    return max(5 * round(significant(unit.redistributed, 3) / 5), unit.counts["suicide"].recorded)


def suicide_range(unit: CountryYear) -> tuple[int, int, bool]:
    """Recorded suicides, how many more the vague codes could hold, and whether accidents count."""
    suicides, accidents = unit.counts["suicide"], unit.counts["unspecified_accident"]
    if suicides.reason == tally.LUMPED:
        vague = [
            max(unit.counts["undetermined"].recorded, unit.index["lumped"]),
            accidents.recorded,
        ]
    else:
        vague = [unit.count("undetermined")[1], unit.count("suicide")[1] - suicides.recorded]
        vague += [accidents.most or 0] * unit.detailed
    # A small part counts as the largest small count, so that subtraction cannot give it away.
    parts = (SMALLEST_SHOWN - 1 if unit.protect and is_small(part) else part for part in vague)
    return suicides.recorded, sum(parts), unit.detailed and accidents.recorded > 0


def suicide_estimate(unit: CountryYear) -> Measure:
    """Recorded suicides over WHO's estimate, carried to the year at the same rate."""
    unit.require_whole_country()
    least, most = unit.count("suicide")
    base, years = reference.ESTIMATE_YEAR, range(unit.years[0], unit.year + 1)
    estimate = reference.suicides_by_state().get(unit.iso3)
    if estimate is None or max(abs(year - base) for year in years) > _ESTIMATE_REACH:
        raise Unanswered(f"WHO's estimate is for Member States, and for years near {base}")
    people = sum(un_figures(unit.iso3, year).population for year in years)
    expected = estimate * people / un_figures(unit.iso3, base).population
    lower, upper = (count / _enough(expected, "suicides") for count in (least, most))
    withheld = unit.protect and is_small(least)
    ratio = "" if withheld else f" ({span(share(lower), share(upper))})"
    carried = f", at its rate for {base}" * (list(years) != [base])
    sentence = (
        f"Recorded suicides number {span(unit.say(least), unit.say(most))} against WHO's estimate "
        f"of {number(expected)}{ratio}{carried}."
    )
    figures = {"deaths": least, "of": expected}
    return Measure.between(lower, upper, sentence, figures=figures, withheld=withheld)
