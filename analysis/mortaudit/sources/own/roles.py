"""Proposing each column's role, from its name and its first values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence

from mortaudit.codes.ranges import covered_by
from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, header, labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.cells import READERS
from mortaudit.sources.own.draft import MOST_SHOWN, Draft, quoted
from mortaudit.sources.own.header import usual_roles
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.table import FILE, HEADING, SHEET, TITLE

_SAMPLE = 300
_OF_OTHERS = re.compile("(?i)birth|nac|nasc|nation|citizen|origin|mother|father|madre|padre|mae")
_BY_VALUE: dict[str, Callable[[str], object]] = {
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
            f"{table.name} has no column {quoted(lacking)}, which its layout reads; it has {quoted(table.headers)}."
        )
    replaced = set()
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
                f"{table.name} has no column {text[:40]!r} for {role}; it has {quoted(table.headers)}."
            )
    layout.asked = []


def _values(draft: Draft, name: str) -> list[str]:
    """A column's first values, without blanks, totals and unknowns."""
    texts = draft.table[name].texts if name == HEADING else draft.table.sample(name)
    step = len(texts) // _SAMPLE + 1
    return [text for text in texts[::step] if not labels.is_blank(text) and not labels.common(text)]


def _mostly(draft: Draft, name: str, test: Callable[[str], object], share: float = 0.8) -> bool:
    counts = Counter(_values(draft, name))
    return sum(n for text, n in counts.items() if test(text)) >= share * counts.total() > 0


def _are_countries(draft: Draft, name: str) -> bool:
    """Judged on the whole column, since a nation's rows often come before its regions'."""
    if not _mostly(draft, name, _BY_VALUE["country"], 0.5):
        return False
    texts = [text for text in draft.table[name].texts if text and not labels.common(text)]
    return sum(bool(_BY_VALUE["country"](text)) for text in texts) >= 0.6 * len(texts)


def unsaid(draft: Draft) -> list[str]:
    """The table's own columns that have no role yet."""
    return [name for name in draft.table.headers if name not in draft.layout.columns]


def _pairs(draft: Draft, one: str, other: str) -> set[tuple[str, str]]:
    return {
        pair
        for pair in zip(draft.table.sample(one), draft.table.sample(other), strict=False)
        if all(pair)
    }


def _within(draft: Draft, fine: str, coarse: str) -> bool:
    """Whether each value of one column goes with a single value of another."""
    pairs = {pair for pair in _pairs(draft, fine, coarse) if not labels.common(pair[0])}
    return len({value for value, _ in pairs}) >= 0.95 * len(pairs)


def _choose(draft: Draft, role: str, rivals: Sequence[str]) -> None:
    """Give a role to the first of some columns, and ask if they differ."""
    first, *others = rivals
    draft.layout.columns[first] = role
    same = [name for name in others if _within(draft, name, first) and _within(draft, first, name)]
    if role == "deaths":
        same = [name for name in others if all(a == b for a, b in _pairs(draft, name, first))]
    draft.layout.columns |= dict.fromkeys(others, "ignore")
    if len(same) < len(others):
        draft.unsettled |= set(rivals)
        shown = "; ".join(
            f"{name[:40]} has {quoted(_values(draft, name)[:2])}" for name in rivals[:MOST_SHOWN]
        )
        ignored = ({other for other in rivals if other != name} for name in rivals)
        choices = (
            (f"it is {n[:40]}", draft.words(f"{role}={n}", *(f"ignore={o}" for o in sorted(rest))))
            for n, rest in zip(rivals[:MOST_SHOWN], ignored, strict=False)
        )
        draft.ask(f"More than one column could give the {role}: {shown}.", *choices)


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
                or _mostly(draft, name, READERS[role], 0.3)
                or (role == "country" and len(ranks) == 1)
            }
        if role in ("deaths", "population"):
            ranks = {
                name: rank
                for name, rank in ranks.items()
                if not _values(draft, name) or _mostly(draft, name, header.is_count, 0.5)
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
            _choose(
                draft,
                role,
                sorted(best, key=lambda name: not _mostly(draft, name, _BY_VALUE.get(role, bool))),
            )
    if draft.value == "population" and not layout.gives("population"):
        layout.columns |= dict.fromkeys(layout.named("deaths"), "population")


def _regions(draft: Draft, names: list[str]) -> None:
    """Several columns of regions are one within another, or else rivals."""
    abroad = [n for n in names if not re.search("(?i)state|prov", n) and _are_countries(draft, n)]
    if abroad and not draft.layout.gives("country"):
        draft.layout.columns[abroad[0]] = "country"
    names = sorted(
        (n for n in names if n not in draft.layout.columns),
        key=lambda name: len(set(draft.table.sample(name))),
    )
    if (
        len(names) > 1
        and _within(draft, names[0], names[-1])
        and _within(draft, names[-1], names[0])
    ):
        names = [max(names, key=lambda name: sum(map(len, draft.table.sample(name))))]
    draft.layout.columns |= dict.fromkeys(names, "region")


def by_value(draft: Draft) -> None:
    """Roles that only the values show. What is written around the table comes after its columns."""
    layout, table = draft.layout, draft.table
    around = [
        name for name in table.names if name not in (*table.headers, FILE, SHEET, TITLE, HEADING)
    ]
    for role, test in _BY_VALUE.items():
        if layout.gives(role) or role == "cause":
            continue
        fitting = [
            n
            for n in unsaid(draft)
            if not _OF_OTHERS.search(n) and _mostly(draft, n, test, 0.9 if role == "year" else 0.6)
        ]
        last = list(table.headers)[-1]
        if role == "year":  # Counts can lie between 1900 and 2099 by chance.
            fitting = [
                n
                for n in fitting
                if not (header.read_piece(n) or (n == last and not layout.counts(draft.value)))
            ]
        if role == "country":
            fitting = [name for name in fitting if _are_countries(draft, name)]
        if role == "sex":
            fitting = [
                n
                for n in fitting
                if len(set(_values(draft, n))) > 1 or len(_values(draft, n)[0]) > 1
            ]
        if fitting:
            _choose(draft, role, fitting)
    for name in (name for name in around if name not in layout.columns):
        for role in usual_roles(name).keys() & {*READERS, "region"}:
            text = table.sample(name)[0]
            if not layout.gives(role) and (role == "region" or READERS[role](text)):
                layout.columns[name] = role
    if (
        (ages := layout.named("age"))
        and not layout.gives("age_unit")
        and ages[0] in table.headers
        and _mostly(draft, ages[0], labels.digits)
    ):
        position = list(table.headers).index(ages[0])
        for name in set(list(table.headers)[max(position - 1, 0) : position + 2]) & set(
            unsaid(draft)
        ):
            units = {age_labels.unit(text) for text in _values(draft, name)}
            if (re.search("(?i)unit|unid|tiempo", name) and len(set(_values(draft, name))) > 1) or (
                "years" in units and None not in units
            ):
                layout.columns[name] = "age_unit"


def cause(draft: Draft) -> None:
    """The column of causes: the underlying one, or the finest of several that agree."""
    layout = draft.layout
    if layout.gives("cause") and (layout.gives("external") or not layout.named("cause")):
        return
    named = {
        name: rank for name in unsaid(draft) if (rank := usual_roles(name).get("cause")) is not None
    }
    coded = [name for name in unsaid(draft) if _mostly(draft, name, _BY_VALUE["cause"], 0.5)]
    if not layout.gives("cause"):
        readable = [
            name for name in named if name in coded or _mostly(draft, name, str.isdigit, 0.5)
        ]
        best = [name for name in readable if named[name] == min(map(named.__getitem__, readable))]
        worded = [
            name
            for name in unsaid(draft)
            if any(map(_BY_VALUE["cause"], _values(draft, name)))
            and (name in named or not _mostly(draft, name, header.is_count))
        ]
        if not (
            rivals := [n for n in best if n in coded]
            or coded
            or best
            or worded[:1]
            or [n for n in named if n.lower() != "code"][:1]
        ):
            return
        # A title with its codes may say more than the column of codes, in the rows of totals.
        _choose_cause(
            draft, rivals + [n for n in coded if n not in rivals and _agree(draft, n, rivals[0])]
        )
    own = layout.named("cause")[-1]
    if _mostly(draft, own, re.compile("[ST][0-9]{2}").match, 0.001) and not layout.gives(
        "external"
    ):
        others = [
            name
            for name in coded
            if name != own and _mostly(draft, name, re.compile(r"[V-Y][0-9]{2}[.\w]*$").match)
        ]
        if others and not draft.unsettled & {own}:
            draft.ask(
                f"{own[:40]} has codes for the nature of an injury, and {others[0][:40]} has external causes.",
                ("that column gives the injuries' causes", draft.words(f"external={others[0]}")),
                ("not", draft.words(f"ignore={others[0]}")),
            )


def _codes(text: str) -> object:
    return next(
        (
            covered_by(code, r)
            for r, code in cause_labels.readings(text).items()
            if code != cause_labels.ALL_CAUSES
        ),
        None,
    )


def _agree(draft: Draft, fine: str, coarse: str) -> bool:
    """Whether the codes in one column always lie within those in another."""
    pairs = [
        (a, b)
        for one, other in _pairs(draft, fine, coarse)
        if (a := _codes(one)) and (b := _codes(other))
    ]
    return sum(a <= b for a, b in pairs) >= 0.95 * len(pairs) > 0  # type: ignore[operator]


def _choose_cause(draft: Draft, rivals: list[str]) -> None:
    def reads(name: str) -> int:
        return sum(
            bool(cause_labels.readings(text) or labels.says_total(text))
            for text in draft.table.sample(name)
        )

    finest = [
        name
        for name in rivals
        if not any(
            _agree(draft, other, name) and not _agree(draft, name, other) for other in rivals
        )
    ]
    distinct = sorted(finest, key=reads, reverse=True)
    distinct = [
        name
        for n, name in enumerate(distinct)
        if not any(_agree(draft, name, other) for other in distinct[:n])
    ]
    injuries, *others = distinct
    if (
        len(others) == 1
        and _mostly(draft, injuries, re.compile("[ST][0-9]{2}").match, 0.001)
        and _mostly(draft, others[0], re.compile("[V-Y][0-9]{2}").match)
    ):
        distinct = distinct[:1]
    wider = [name for name in rivals if name not in finest and _agree(draft, distinct[0], name)]
    if draft.layout.counts(
        draft.value
    ):  # In a row of totals, the wider column says whose they are.
        draft.layout.columns |= dict.fromkeys(
            sorted(wider, key=lambda n: len(set(draft.table.sample(n)))), "cause"
        )
    _choose(draft, "cause", distinct)


def counts(draft: Draft) -> None:
    """The columns of a cross-table; or else whether each row is a count or one death."""
    layout, table = draft.layout, draft.table
    if layout.get("rows") == "records":
        return
    numeric = [
        n
        for n in unsaid(draft)
        if all(map(labels.is_blank, table.sample(n)))
        or _mostly(draft, n, header.is_count, 0.6)
        or (not _values(draft, n) and any(map(header.is_count, table.sample(n))))
    ]
    numeric = [
        name
        for name in numeric
        if not labels.mentions("measure", name)
        and not usual_roles(name).keys() - {"deaths", "population"}
    ]
    said = header.read_headers({name: table.headers[name] for name in numeric}, layout)
    said = {
        name: None
        if meaning
        and any(role != "of" and layout.named(role) and role != "cause" for role in meaning)
        else meaning
        for name, meaning in said.items()
    }
    telling = [name for name, meaning in said.items() if meaning and set(meaning) - {"of"}]
    has_counts = layout.counts(draft.value)
    if len(telling) > 1 or (telling and not has_counts and "age" not in (said[telling[0]] or ())):
        _cross_table(draft, said)
    elif not has_counts and draft.value == "deaths":
        _records(draft, [name for name in numeric if _values(draft, name)])
    elif not has_counts:
        choices = (
            (f"it is {name[:40]}", draft.words(f"population={name}"))
            for name in numeric[:MOST_SHOWN]
        )
        draft.ask(f"No column is named population, among {quoted(table.headers)}.", *choices)


def _cross_table(draft: Draft, said: dict[str, dict[str, str] | None]) -> None:
    layout = draft.layout
    roles = {role for meaning in said.values() for role in meaning or ()} - {"of"}
    unclear = []
    first = next(name for name, meaning in said.items() if meaning)
    for name, meaning in said.items():
        if name.startswith("#") and list(said).index(name) < list(said).index(first):
            continue  # Numbers to the left of the counts, under no header, are labels.
        unused = all(map(labels.is_blank, draft.table.sample(name))) and (
            not meaning or "year" in meaning or "unknown" in " ".join(meaning.values())
        )
        if meaning is not None and not unused:
            layout.columns[name] = meaning | (
                {"of": "population"} if draft.value == "population" else {}
            )
        elif (not unused and not labels.says("no_count", labels.key(name))) or (
            re.search("[0-9]", name) and not unused and "#" not in name
        ):
            unclear.append(name)
    if not unclear:
        return None
    draft.unsettled |= set(unclear)
    layout.columns |= dict.fromkeys(unclear, "ignore")
    role = "age" if "age" in roles else min(roles)
    dated = [name for name in unclear if role == "age" and as_band(name)]
    if dated == unclear:
        fixes = [f"age:{name}={as_band(name)}" for name in dated]
        return draft.ask(
            f"The headers {quoted(dated)} are dates, as a spreadsheet makes of ages such as 1-4.",
            (f"they were {quoted(map(as_band, dated))}", draft.words(*fixes)),
        )
    return draft.ask(
        f"The columns {quoted(unclear)} hold numbers, but their headers cannot be read.",
        (
            f"they are more counts by {role}",
            draft.words(
                *(
                    f"{role}:{draft.table.headers[name][-1]}={role.upper()}"
                    for name in unclear[:MOST_SHOWN]
                )
            ),
        ),
        ("the headers name regions", draft.words("across=region")),
        ("they hold no deaths", draft.words(f"ignore={'|'.join(unclear)}")),
    )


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


def _records(draft: Draft, numeric: list[str]) -> None:
    """Being numeric never makes a column the count, but such a column must be ruled out."""
    table = draft.table
    columns = {name: table.sample(name) for name in table.headers}

    def is_identifier(name: str) -> bool:
        values = columns[name]
        serial = (
            len(values) > 2
            and all(v.isdigit() for v in values)
            and [int(v) - int(values[0]) for v in values] == list(range(len(values)))
        )
        return draft.layout.columns.get(name) == "id" or serial

    others = [name for name in columns if not is_identifier(name)]
    possible = []
    for name in (n for n in numeric if n in others and not labels.says("no_count", labels.key(n))):
        # A table of counts gives each combination of its other labels once.
        labelled = set(
            zip(*(columns[other] for other in others if other not in numeric), strict=False)
        )
        everything = set(zip(*(columns[other] for other in others if other != name), strict=False))
        if max(len(labelled), len(everything), 1) >= 0.9 * len(columns[name]) and not any(
            re.fullmatch("0[0-9]+", text) for text in columns[name]
        ):
            possible.append(name)
    rates = [
        name
        for name in unsaid(draft)
        if labels.mentions("measure", name) and _mostly(draft, name, header.is_count)
    ]
    if not possible and not rates:
        draft.layout.settings["rows"] = "records"
        return
    draft.unsettled |= set(possible)
    choices = [
        (f"{name[:40]} counts deaths", draft.words(f"deaths={name}"))
        for name in possible[:MOST_SHOWN]
    ]
    if len(possible) > 1:
        choices += [
            (f"each column is a {role}'s deaths", draft.words(f"across={role}"))
            for role in ("region", "cause")
        ]
    shown = "; ".join(
        f"{name[:40]} has {quoted(_values(draft, name)[:3])}" for name in (possible or rates)[:3]
    )
    draft.ask(
        f"No column is named deaths, and {shown}.",
        *choices,
        ("each row is one death", draft.words("deaths=1")),
    )
    draft.layout.columns |= dict.fromkeys(possible, "deaths" if len(possible) == 1 else "ignore")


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
        for role, test in (_BY_VALUE | {"year": has_one_year}).items():
            if (
                texts
                and not layout.gives(role)
                and all(map(test, texts))
                and (role, name) != ("cause", FILE)
            ):
                layout.columns[name] = role
                break
