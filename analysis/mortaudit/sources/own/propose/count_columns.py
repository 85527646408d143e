"""Proposing where the counts are: in a cross-table, in one column, or one in each row."""

import re

from mortaudit.sources.own import labels
from mortaudit.sources.own.propose import header
from mortaudit.sources.own.propose.draft import MOST_SHOWN, Draft, quoted
from mortaudit.sources.own.propose.header import usual_roles
from mortaudit.sources.own.propose.roles import as_band, first_values, mostly, unsaid


def counts(draft: Draft) -> None:
    """The columns of a cross-table; or else whether each row is a count or one death."""
    layout, table = draft.layout, draft.table
    if layout.get("rows") == "records":
        return
    numeric = [
        n
        for n in unsaid(draft)
        if all(map(labels.is_blank, table.sample(n)))
        or mostly(draft, n, header.is_count, 0.6)
        or mostly(draft, n, header.is_annotated, 0.6)
        or (not first_values(draft, n) and any(map(header.is_count, table.sample(n))))
    ]
    numeric = [
        name
        for name in numeric
        if not labels.mentions("measure", name)
        and not usual_roles(name).keys() - {"deaths", "population"}
        and not (layout.get("across") and labels.says("no_count", labels.key(name)))
    ]
    said = header.read_headers(
        {name: table.headers[name] for name in numeric}, layout, layout.get("across")
    )
    said = {
        name: None
        if meaning
        and any(role != "of" and layout.named(role) and role != "cause" for role in meaning)
        else meaning
        for name, meaning in said.items()
    }
    caused = [name for name, meaning in said.items() if meaning and "cause" in meaning]
    if len(caused) == 1 and sum("age" in (meaning or ()) for meaning in said.values()) > 2:
        # Beside columns of ages, Suicides heads their total, and they are not of all causes.
        said[caused[0]] = {r: text for r, text in (said[caused[0]] or {}).items() if r != "cause"}
    telling = [name for name, meaning in said.items() if meaning and set(meaning) - {"of"}]
    has_counts = layout.counts(draft.value)
    crossed = any(set(meaning) - {"of"} for meaning in has_counts.values())
    if crossed and said:  # A layout's cross-table may have gained columns since it was saved.
        _cross_table(draft, has_counts | said)
    elif len(telling) > 1 or (telling and not has_counts and "age" not in (said[telling[0]] or ())):
        _cross_table(draft, said)
    elif not has_counts and [*said.values()] == [{}] and draft.value == "deaths":
        layout.columns[numeric[0]] = {}  # The only numbers are headed Total.
    elif not has_counts and draft.value == "deaths":
        _records(draft, [name for name in numeric if first_values(draft, name)])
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
    order = list(draft.table.headers)
    first = next(name for name in order if said.get(name))
    for name, meaning in said.items():
        if name in layout.columns:
            continue
        if name.startswith("#") and order.index(name) < order.index(first):
            continue  # Numbers to the left of the counts, under no header, are labels.
        unused = all(map(labels.is_blank, draft.table.sample(name))) and (
            not meaning or "year" in meaning or "unknown" in " ".join(meaning.values())
        )
        # Two columns of unknowns would be added, and one may be something else.
        again = "unknown" in (meaning or {}).values() and meaning in layout.columns.values()
        if meaning is not None and not (unused or again):
            layout.columns[name] = meaning | (
                {"of": "population"} if draft.value == "population" else {}
            )
        elif (not unused and not labels.says("no_count", labels.key(name))) or (
            re.search("[0-9]", name) and not unused and "#" not in name
        ):
            unclear.append(name)
    if not unclear:
        return None
    if "cause" in roles and not (layout.get("across") or layout.named("cause")):
        # Beside the name of a cause, other names are causes too, and are set aside if unknown.
        named = header.read_headers(
            {name: draft.table.headers[name] for name in said}, layout, across="cause"
        )
        if all(re.search(r"[^\W\d]{3}", (named[name] or {}).get("cause", "")) for name in unclear):
            layout.columns |= {name: named[name] or {} for name in unclear}
            return None
    draft.unsettled |= set(unclear)
    layout.columns |= dict.fromkeys(unclear, "ignore")
    role = "age" if "age" in roles else min(roles - {"year"} or ["cause"])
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
        *((f"the headers name {r}s", draft.words(f"across={r}")) for r in ("region", "cause")),
        ("they hold no deaths", draft.words(f"ignore={'|'.join(unclear)}")),
    )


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
        if labels.mentions("measure", name) and mostly(draft, name, header.is_count)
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
        f"{name[:40]} has {quoted(first_values(draft, name)[:3])}"
        for name in (possible or rates)[:3]
    )
    why = "" if possible else " Deaths cannot be counted from rates, running totals or thousands."
    draft.ask(
        f"No column is named deaths, and {shown}.{why}",
        *choices,
        ("each row is one death", draft.words("deaths=1")),
    )
    draft.layout.columns |= dict.fromkeys(possible, "deaths" if len(possible) == 1 else "ignore")
