"""From sources and whatever was said of them to a whole layout, or to the questions that remain."""

from collections.abc import Sequence

from mortaudit.core.errors import InputError
from mortaudit.core.years import Window
from mortaudit.sources import reference
from mortaudit.sources.own.propose import (
    cause_column,
    coding,
    count_columns,
    doubling,
    doubts,
    injuries,
    numbers,
    regions,
    roles,
    scope,
    unread,
    wonder,
)
from mortaudit.sources.own.propose.draft import Draft, quoted
from mortaudit.sources.own.table import FILE, SHEET


def complete(draft: Draft, countries: Sequence[str] = (), years: Window | None = None) -> None:
    """Fill in what the layout leaves unsaid, or ask. ``countries`` and ``years`` fill any gaps."""
    layout, deaths = draft.layout, draft.value == "deaths"
    roles.assign_given(draft)
    defaults, layout.values = ({}, layout.values) if not layout.match else (layout.values, {})
    roles.by_name(draft)
    roles.by_value(draft)
    count_columns.counts(draft)
    if deaths:
        cause_column.cause(draft)
    roles.around(draft)
    layout.values = {
        role: text for role, text in defaults.items() if not layout.gives(role)
    } | layout.values
    if layout.get("footer"):
        wonder.apply(draft)
    _year_and_country(draft, countries, years)
    if deaths and not layout.gives("cause"):
        draft.ask(
            f"There is no column of ICD codes among {quoted(draft.table.headers)}.",
            ("one of them gives the cause", draft.words("cause=COLUMN")),
            *(
                (f"every row is {what}", draft.words(f"cause={cause}"))
                for what, cause in (("of suicides", "suicide"), ("of all causes", "all"))
            ),
        )
    if not deaths and not layout.counts("population"):
        return
    try:
        _from_values(draft)
    except InputError:
        if not draft.questions:  # With one open, the fault may be the provisional answer's.
            raise


def _from_values(draft: Draft) -> None:
    layout, deaths = draft.layout, draft.value == "deaths"
    if layout.counts(draft.value):
        unread.fill(draft)
    unread.filters(draft)
    unread.summed(draft)
    numbers.numbers(draft)
    for check in (
        doubts.countries,
        doubts.years,
        doubts.sexes,
        doubts.ages,
        unread.check_summed,
        regions.check,
    ):
        check(draft)
    if not layout.gives("year") or (deaths and not layout.gives("cause")):
        return
    if deaths:
        asked = len(draft.questions)
        coding.revisions(draft)
        if len(draft.questions) == asked:
            coding.unnamed_causes(draft)
            injuries.check(draft)
        coding.categories(draft)
    doubling.overlaps(draft)
    doubling.repeats(draft)
    doubling.regions_in_totals(draft)
    if deaths:
        for check in (scope.covers, scope.ages, scope.places):
            check(draft)


def _year_and_country(draft: Draft, countries: Sequence[str], years: Window | None) -> None:
    layout, table = draft.layout, draft.table
    if countries and not layout.gives("country"):
        if len(countries) > 1 or countries[0] not in reference.area_names():
            raise InputError(
                f"{table.name} has no column of countries; give one ISO3 code, as in --country USA."
            )
        layout.values["country"] = countries[0]
        draft.of_this_file.add("country")
    dated = all(map(roles.has_one_year, table.sample(FILE)))
    if layout.columns.get(FILE) == "year" and not dated and layout.match:
        layout.columns[FILE] = "ignore"
    if layout.gives("year"):
        return
    if years:
        layout.values["year"] = f"{years[0]}-{years[1]}"
        draft.of_this_file.add("year")
    else:
        named = [
            (f"it is the year in the {name.strip('()')}'s name", draft.words(f"year={name}"))
            for name in (FILE, SHEET)
            if all(map(roles.has_one_year, table.sample(name)))
        ]
        known = (
            "you know it",
            "--years YEAR" if draft.value == "deaths" else draft.words("year=YEAR"),
        )
        draft.ask(
            "There is no column named year.",
            *named,
            known,
            ("a column gives it", draft.words("year=COLUMN")),
        )
