"""Checks of injury deaths, and of the suicides that their vague codes could hide."""

from mortaudit.audit.quality.facts import CountryYear, portion
from mortaudit.audit.quality.measure import Measure, shares
from mortaudit.audit.quality.plausibility import un_figures
from mortaudit.core.check import Unanswered
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds
from mortaudit.core.words import number
from mortaudit.counts import tally
from mortaudit.sources import reference

_ESTIMATE_REACH = 10
"""WHO's estimate for one year says little about years further off than this."""
_NO_MECHANISM = ("unspecified_accident", "unspecified_event")


def _enough(base: Bounds, what: str) -> Bounds:
    if base.high < SMALLEST_SHOWN:
        raise Unanswered(f"there are too few {what}")
    return base


def _largest(*counts: Bounds) -> Bounds:
    return Bounds(max(count.low for count in counts), max(count.high for count in counts))


def _held(unit: CountryYear, cause: str) -> Bounds:
    """The deaths that the rows show under a cause, and at most those that could lie there."""
    return unit.counts[cause] if cause in unit.lacking else unit.count(cause)


def _injuries(unit: CountryYear) -> Bounds:
    if unit["lumped"].high and unit.has_total:  # A condensed list may then have no other row.
        return _enough(unit["external rows"], "injury deaths")
    return _enough(unit.count("external"), "injury deaths")


def one_external_code(unit: CountryYear) -> Measure:
    """The share of injury deaths under whichever code of no mechanism holds the most."""
    base = _injuries(unit)
    vague = _largest(unit.counts["lumped"], *(_held(unit, name) for name in _NO_MECHANISM))
    predicate = "are under one code that names no mechanism, so the count of suicides is unknown"
    return portion(unit, vague, base, "injury deaths", predicate)


def unspecified_mechanism(unit: CountryYear) -> Measure:
    """The share of injury deaths that are accidental or undetermined, and of no known kind."""
    base = _injuries(unit)
    if unit.lacking.get("unspecified_accident") == tally.LUMPED:
        raise Unanswered(tally.LUMPED)
    vague = unit.capped(unit.count("unspecified_accident") + unit.count("unspecified_event"))
    predicate = "are accidental or undetermined with no mechanism named"
    return portion(unit, vague, base, "injury deaths", predicate)


def undetermined_intent(unit: CountryYear) -> Measure:
    """Deaths of undetermined intent, as a share of these and suicides."""
    undetermined, suicides = unit.count("undetermined"), unit.count("suicide")
    whole = "deaths by suicide or of undetermined intent"
    base = _enough(unit.capped(undetermined + suicides), whole)
    figure = undetermined.among(suicides)
    return portion(unit, undetermined, base, whole, "are undetermined", figure)


def unspecified_method(unit: CountryYear) -> Measure:
    """The share of suicides with no method."""
    base = _enough(unit.count("suicide"), "suicides")
    return portion(unit, unit.count("no_method"), base, "suicides", "have no method")


def hidden_suicides(unit: CountryYear) -> Measure:
    """How many suicides there would be if every undetermined or unspecified injury were one."""
    recorded, doubtful = unit.counts["suicide"], _doubtful(unit)
    lumped = unit.lacking.get("suicide") == tally.LUMPED
    suicides = recorded if lumped else unit.count("suicide")
    most = _enough(unit.capped(suicides + doubtful), "suicides and injuries of unknown kind")
    # Deaths that no row shows may be under these codes, or not: they raise only the upper bound.
    unshown = suicides.high - recorded.high
    highest = min(doubtful.high + unshown, most.high - recorded.low)
    hidden = Bounds(doubtful.among(suicides).low, Bounds.exact(highest).among(recorded).high)
    accidents = unit.detailed and unit.counts["unspecified_accident"].high > 0
    sentence = (
        f"Recorded suicides number {unit.written(recorded)}, and would be up to "
        f"{number(most.high)} if every injury of undetermined intent"
        f"{' and every accident with no mechanism' * accidents} were one: {shares(hidden)} would "
        "then be hidden"
    )
    if lumped:
        sentence = (
            f"The count of suicides is unknown, and would be up to {number(most.high)} if every "
            f"injury of unknown kind were one: {shares(hidden)} would then be hidden"
        )
    figures = {"recorded": unit.stated(recorded), "most": most.high}
    return Measure.between(hidden, f"{sentence}.", figures=figures, affected=doubtful)


def _doubtful(unit: CountryYear) -> Bounds:
    """How many more suicides the vague codes could hold."""
    counts = unit.counts
    if unit.lacking.get("suicide") == tally.LUMPED:
        return _largest(counts["undetermined"], counts["lumped"]) + counts["unspecified_accident"]
    doubtful = unit.count("undetermined")
    if unit.detailed and "unspecified_accident" not in unit.lacking:
        doubtful += unit.count("unspecified_accident")
    return doubtful


def suicide_estimate(unit: CountryYear) -> Measure:
    """Recorded suicides over WHO's estimate, carried to the year at the same rate."""
    unit.require_whole_country()
    suicides = unit.count("suicide")
    base, years = reference.ESTIMATE_YEAR, range(unit.years[0], unit.year + 1)
    estimate = reference.suicides_by_state().get(unit.iso3)
    if estimate is None or max(abs(year - base) for year in years) > _ESTIMATE_REACH:
        raise Unanswered(f"WHO's estimate is for Member States, and for years near {base}")
    people = sum(un_figures(unit.iso3, year).population for year in years)
    expected = estimate * people / un_figures(unit.iso3, base).population
    ratio = suicides / _enough(Bounds.exact(expected), "suicides")
    carried = f", at its rate for {base}" * (list(years) != [base])
    sentence = (
        f"Recorded suicides number {unit.written(suicides)} against WHO's estimate of "
        f"{number(expected)} ({shares(ratio)}){carried}."
    )
    figures = {"deaths": unit.stated(suicides), "of": expected}
    return Measure.between(ratio, sentence, figures=figures, affected=suicides.gap(expected))
