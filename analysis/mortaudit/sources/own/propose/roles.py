"""Proposing each column's role, from its name and its first values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.cells import READERS
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose import header
from mortaudit.sources.own.propose.draft import MOST_SHOWN, Draft, quoted
from mortaudit.sources.own.propose.header import usual_roles
from mortaudit.sources.own.table import FILE, HEADING, SHEET, TITLE

_SAMPLE = 300
_OF_OTHERS = re.compile("(?i)birth|nac|nasc|nation|citizen|origin|mother|father|madre|padre|mae")
BY_VALUE: dict[str, Callable[[str], object]] = {
    "sex": lambda text: not text[:1].isdigit() and labels.sex(text) in ("male", "female"),
    "age": lambda text: not labels.digits(text) and isinstance(age_labels.band(text), Band),
    "country": lambda text: len(text) > 2 and labels.country(text),
    "year": lambda text: isinstance(labels.years(text), tuple) or labels.fiscal_year(text),
    "cause": lambda text: not text.isdigit() and cause_labels.readings(text),
}


def assign_given(draft: Draft) -> None:
    """Give the table's own columns the roles that the layout and ``--columns`` state."""
    table, layout = draft.table, draft.layout
    stated = layout.columns
    # In the layout's order, since of several columns with one role the widest comes first.
    named = {
        name: role
        for wanted, role in stated.items()
        for name in look_up({wanted: 0}, table.names)
        if "*" not in wanted
    }
    own = look_up(
        {name: role for name, role in stated.items() if not name.startswith("(")}, table.headers
    )
    around = look_up(
        {name: role for name, role in stated.items() if name.startswith("(")},
        [n for n in table.names if n not in table.headers],
    )
    layout.columns = named | {
        name: role for name, role in (own | around).items() if name not in named
    }
    read = (
        name
        for name, role in stated.items()
        if "*" not in name
        and name[0] != "("
        and isinstance(role, str)
        and role not in ("ignore", "sum")
    )
    if not layout.match and (
        lacking := [name for name in read if not look_up({name: 0}, table.names)]
    ):
        raise InputError(
            f"{table.name} has no column {quoted(lacking)}, which its layout reads; it has "
            f"{quoted(table.headers)}."
        )
    replaced = set[str]()
    for role, text in layout.asked:
        parts = [text] if look_up({text: 0}, table.names) else text.split("|")
        columns = [name for part in parts for name in look_up({part: 0}, table.names)]
        if role not in (*replaced, "sum", "ignore"):
            replaced.add(role)
            layout.columns = {
                name: "ignore" if given == role else given for name, given in layout.columns.items()
            }
        if columns:
            layout.columns = {
                n: r for n, r in layout.columns.items() if n not in columns
            } | dict.fromkeys(columns, role)
            if role == "sum":
                layout.set("disjoint", "|".join(columns))
        elif (role, text) == ("deaths", "1"):
            layout.settings["rows"] = "records"
        elif role in READERS and (READERS[role](text) or labels.common(text)):
            layout.values[role] = "all causes" if (role, text.lower()) == ("cause", "all") else text
        else:
            raise InputError(
                f"{table.name} has no column {text[:40]!r} for {role}; it has "
                f"{quoted(table.headers)}."
            )
    layout.asked = []


def first_values(draft: Draft, name: str) -> list[str]:
    """A column's first values, without blanks, totals and unknowns."""
    texts = draft.table[name].texts if name == HEADING else draft.table.sample(name)
    step = len(texts) // _SAMPLE + 1
    plain = {
        text for text in {*texts[::step]} if not (labels.is_blank(text) or labels.common(text))
    }
    return [text for text in texts[::step] if text in plain]


def mostly(draft: Draft, name: str, test: Callable[[str], object], share: float = 0.8) -> bool:
    """Whether this share of a column's first values pass a test."""
    counts = Counter(first_values(draft, name))
    return sum(n for text, n in counts.items() if test(text)) >= share * counts.total() > 0


def _are_countries(draft: Draft, name: str) -> bool:
    """Judged on the whole column, since a nation's rows often come before its regions'."""
    if not mostly(draft, name, BY_VALUE["country"], 0.5):
        return False
    texts = [text for text in draft.table[name].texts if text and not labels.common(text)]
    return sum(bool(BY_VALUE["country"](text)) for text in texts) >= 0.6 * len(texts)


def unsaid(draft: Draft) -> list[str]:
    """The table's own columns that have no role yet."""
    return [name for name in draft.table.headers if name not in draft.layout.columns]


def pairs(draft: Draft, one: str, other: str) -> set[tuple[str, str]]:
    """The values that stand side by side in two columns' first rows."""
    return {
        pair
        for pair in zip(draft.table.sample(one), draft.table.sample(other), strict=False)
        if all(pair)
    }


def within(draft: Draft, fine: str, coarse: str) -> bool:
    """Whether each value of one column goes with a single value of another."""
    both = {pair for pair in pairs(draft, fine, coarse) if not labels.common(pair[0])}
    return len({value for value, _ in both}) >= 0.95 * len(both)


def choose(draft: Draft, role: str, rivals: Sequence[str]) -> None:
    """Give a role to the first of some columns, and ask if they differ."""
    first, *others = rivals
    draft.layout.columns[first] = role
    same = [name for name in others if within(draft, name, first) and within(draft, first, name)]
    if role == "deaths":
        same = [name for name in others if all(a == b for a, b in pairs(draft, name, first))]
    draft.layout.columns |= dict.fromkeys(others, "ignore")
    if len(same) < len(others):
        draft.unsettled |= set(rivals)
        shown = "; ".join(
            f"{name[:40]} has {quoted(first_values(draft, name)[:2])}"
            for name in rivals[:MOST_SHOWN]
        )
        ignored = ({other for other in rivals if other != name} for name in rivals)
        choices = (
            (f"it is {n[:40]}", draft.words(f"{role}={n}", *(f"ignore={o}" for o in sorted(rest))))
            for n, rest in zip(rivals[:MOST_SHOWN], ignored, strict=False)
        )
        draft.ask(f"More than one column could give the {role}: {shown}.", *choices)


def _could_be_count(text: str) -> bool:
    return header.is_count(text) or header.is_annotated(text)


def by_name(draft: Draft) -> None:
    """Roles for the columns with usual names."""
    layout = draft.layout
    order = [
        "population",
        "deaths",
        "id",
        "age_unit",
        "country",
        "year",
        "month",
        "sex",
        "age",
        "external",
        "region",
    ]
    for role in order:
        ranks = {
            name: rank
            for name in unsaid(draft)
            if (rank := usual_roles(name).get(role)) is not None
        }
        if role in ("year", "country"):
            ranks = {
                name: rank
                for name, rank in ranks.items()
                if rank < 2 - (role == "country")
                or mostly(draft, name, READERS[role], 0.3)
                or (role == "country" and len(ranks) == 1)
            }
        if role in ("deaths", "population"):
            ranks = {
                name: rank
                for name, rank in ranks.items()
                if not first_values(draft, name)
                or mostly(draft, name, _could_be_count, 0.02 if rank else 0.001)
                or (not rank and not mostly(draft, name, labels.months))
            }
        if (
            not ranks
            or layout.gives(role)
            or (role == "deaths" and layout.get("rows") == "records")
        ):
            continue
        best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        if role == "region":
            _regions(draft, best)
        else:
            choose(
                draft,
                role,
                sorted(best, key=lambda name: not mostly(draft, name, BY_VALUE.get(role, bool))),
            )
    if draft.value == "population" and not layout.gives("population"):
        layout.columns |= dict.fromkeys(layout.named("deaths"), "population")


def _regions(draft: Draft, names: list[str]) -> None:
    """Several columns of regions are one within another, or else rivals."""
    abroad = [n for n in names if not re.search("(?i)state|prov", n) and _are_countries(draft, n)]
    if abroad and not draft.layout.gives("country"):
        draft.layout.columns[abroad[0]] = "country"

    def count(name: str) -> int:
        return sum(bool(text) and not labels.common(text) for text in draft.table[name].texts)

    names = [name for name in names if name not in draft.layout.columns]
    if len(names) > 1:
        names.sort(key=count)
    if (
        len(names) > 1
        and count(names[0]) >= 0.9 * count(names[-1])
        and within(draft, names[0], names[-1])
        and within(draft, names[-1], names[0])
    ):
        names = [max(names, key=lambda name: sum(map(len, draft.table.sample(name))))]
    draft.layout.columns |= dict.fromkeys(names, "region")


def by_value(draft: Draft) -> None:
    """Roles that only the values show. What is written around the table comes after its columns."""
    layout, table = draft.layout, draft.table
    around = [
        name for name in table.names if name not in (*table.headers, FILE, SHEET, TITLE, HEADING)
    ]
    for role, test in BY_VALUE.items():
        if layout.gives(role) or role == "cause":
            continue
        fitting = [
            n
            for n in unsaid(draft)
            if not _OF_OTHERS.search(n) and mostly(draft, n, test, 0.9 if role == "year" else 0.6)
        ]
        last = list(table.headers)[-1]
        if role == "year":  # Counts can lie between 1900 and 2099 by chance.
            fitting = [
                n
                for n in fitting
                if not (header.read_piece(n) or (n == last and not layout.counts(draft.value)))
            ]
        if role == "age":  # Among counts, <10 hides one.
            fitting = [n for n in fitting if not mostly(draft, n, header.is_count, 1)]
        if role == "country":
            fitting = [name for name in fitting if _are_countries(draft, name)]
        if role == "sex":
            fitting = [
                n
                for n in fitting
                if len(set(first_values(draft, n))) > 1 or len(first_values(draft, n)[0]) > 1
            ]
        if fitting:
            choose(draft, role, fitting)
            draft.guessed.add(fitting[0])
    for name in (name for name in around if name not in layout.columns):
        for role in usual_roles(name).keys() & {*READERS, "region"}:
            text = table.sample(name)[0]
            if not layout.gives(role) and (role == "region" or READERS[role](text)):
                layout.columns[name] = role
    _age_unit(draft)


def _age_unit(draft: Draft) -> None:
    """Beside ages in numbers, a column of units: by its words, or by its name and its place."""
    layout, headers = draft.layout, list(draft.table.headers)
    ages = [name for name in layout.named("age") if name in headers]
    if not ages or layout.gives("age_unit") or not mostly(draft, ages[0], labels.digits):
        return
    for name in unsaid(draft):
        values = set(first_values(draft, name))
        units, beside = (
            set(map(age_labels.unit, values)),
            abs(headers.index(name) - headers.index(ages[0])) == 1,
        )
        worded = "years" in units and None not in units and (beside or max(map(len, values)) > 1)
        if worded or (beside and len(values) > 1 and re.search("(?i)unit|unid|tiempo", name)):
            layout.columns[name] = "age_unit"


def as_band(text: str) -> str | None:
    """The ages of which a spreadsheet made a date: ``04-Jan`` or ``2021-01-04`` was 1-4."""
    words = labels.plain(text)
    if iso := re.fullmatch(r"([0-9]{4})-([0-9]{2})-([0-9]{2})", words):
        numbers = (
            [int(iso[2]), int(iso[3])]
            if iso[3] != "01" or iso[2] == "04"
            else [int(iso[2]), int(iso[1]) % 100]
        )
    elif (
        (named := re.search("[a-z]{3,}", words))
        and (day := re.search("[0-9]{1,2}", words))
        and len(words) < 10
        and labels.months(named[0])
    ):
        numbers = [min(labels.months(named[0])[0]), int(day[0])]
    else:
        return None
    return "-".join(map(str, sorted(numbers)))


def has_one_year(text: str) -> bool:
    """Whether a name or a heading mentions a year, and only one."""
    return len(labels.years_within(text)) == 1


def around(draft: Draft) -> None:
    """Roles for sub-headings, and for the names of several files or sheets."""
    layout, table = draft.layout, draft.table
    names = [name for name in (SHEET, FILE) if len(set(table.sample(name))) > 1]
    if layout.counts(draft.value) and table.headings.any():
        names.insert(0, HEADING)
    for name in (name for name in names if name not in layout.columns):
        rows = table[name].take((table.filled[0] > 1).nonzero()[0]) if name == HEADING else None
        texts = [
            text for text in (rows.texts if rows else table.sample(name)) if not labels.common(text)
        ]
        sexed = {} if name == HEADING else {"sex": labels.sex_within}
        for role, test in (BY_VALUE | {"year": has_one_year} | sexed).items():
            if (
                texts
                and not layout.gives(role)
                and all(map(test, texts))
                and (role, name) != ("cause", FILE)
            ):
                layout.columns[name] = role
                break
