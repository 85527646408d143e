"""Proposing how years, countries, sexes and ages are written, or asking."""

import re

from mortaudit.sources.own import age_labels, axes, labels
from mortaudit.sources.own.age_labels import OLDEST, Band
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.propose import unread
from mortaudit.sources.own.propose.draft import MOST_SHOWN, Draft, quoted
from mortaudit.sources.own.propose.roles import as_band
from mortaudit.sources.own.table import Column

MOST_SLIPS = 0.05
"""Above this share, labels that cannot be read are a wrong column or a code, not slips."""


def _ask_meaning(draft: Draft, role: str, column: Column, meanings: list, forms: str) -> None:
    """Ask about labels that cannot be read, unless they are a few slips that can hide no total."""
    cells = draft.cells()
    unclear = [
        text for text, meaning in zip(column.texts, meanings, strict=True) if meaning is None
    ]
    if not unclear:
        return None
    deaths = cells.deaths_by(column)
    lost = deaths[[meaning is None for meaning in meanings]].sum()
    # A word in one row of many, with few deaths, is mistyped. One that recurs may be a total.
    once = column.map(unclear.__contains__).sum() == len(unclear)
    mistyped = once and len(cells) >= 10 * len(column.texts) and lost < 0.001 * deaths.sum()
    worded = (
        cells.low is not None
        and lost > 0
        and not mistyped
        and any(re.search(r"[^\W\d]{2}", text[-1]) for text in unclear)
    )
    if worded or lost > max(MOST_SLIPS * deaths.sum(), 1) or len(unclear) == len(column.texts):
        texts = sorted({text[-1] for text in unclear})
        dates = {text: as_band(text) for text in texts} if role == "age" else {}
        if dates and all(dates.values()):
            fixes = draft.words(*(f"age:{text}={band}" for text, band in dates.items()))
            return draft.ask(
                f"The age {quoted(texts)} is a date, as a spreadsheet makes of 1-4.",
                (f"it was {quoted(dates.values())}", fixes),
            )
        return draft.ask(
            f"The {role} {quoted(texts)} cannot be read, first at "
            f"{cells.place(column, unclear[0])}.",
            (
                f"you know what it means, as {forms}",
                draft.words(*(f"{role}:{text}=MEANING" for text in texts[:MOST_SHOWN])),
            ),
            ("another column gives it", draft.words(f"{role}=COLUMN")),
        )
    return None


def years(draft: Draft) -> None:
    """Years that cannot be read, and those that may be fiscal."""
    if (column := draft.cells().column("year")) is None:
        return
    texts = [written[-1] for written in column.texts if not labels.common(written[-1])]
    starts = [labels.fiscal_year(text) for text in texts]
    plain = all(re.fullmatch("[0-9]{4} ?- ?[0-9]{4}", text) for text in texts) and not any(
        s and s + 1 in starts for s in starts
    )
    if texts and all(starts) and not plain and not draft.layout.get("fiscal"):
        draft.work_out("fiscal", "7")
        draft.ask(
            f"The year {texts[0][:20]!r} could be twelve months, or two years pooled.",
            ("it is twelve months from July (or give another month)", draft.words("fiscal=7")),
            ("it is not", draft.words("fiscal=no")),
        )
    meanings = [axes.year_of(written, draft.layout) for written in column.texts]
    _ask_meaning(
        draft,
        "year",
        column,
        [None if m is Label.UNKNOWN else m for m in meanings],
        "2021, total or ignore",
    )


def countries(draft: Draft) -> None:
    """Beside countries, a name that is none may be a group of them."""
    cells = draft.cells()
    for name, column in cells.labels.get("country", {}).items():
        others = sorted(text for text in column.texts if not labels.country(text))
        if (
            name in draft.guessed
            and draft.layout.get("rows") == "records"
            and len(column.texts) > 1
        ):
            draft.unsettled.add(name)
            draft.ask(
                f"The column {name[:40]} names countries, such as {quoted(column.texts[:3])}.",
                ("they are those of birth or nationality", draft.words(f"ignore={name}")),
                ("each registered the death", draft.words(f"country={name}")),
            )
        elif others and len(others) < len(column.texts):
            draft.mean(name, others, "ignore")
            draft.remarks.append(
                f"Left out, as no country that is known: {quoted(others)}. Name one as in "
                "--columns 'country:NAME=ISO3'."
            )


def sexes(draft: Draft) -> None:
    """Codes of sex other than 1 and 2."""
    if (column := draft.cells().column("sex")) is None:
        return None
    words = {labels.key(written[-1]) for written in column.texts}
    if {"0", "1"} <= words and "2" not in words:
        return draft.ask(
            "The table codes sex as 0 and 1.",
            ("1 is male", draft.words("sex:1=male", "sex:0=female")),
            ("1 is female", draft.words("sex:1=female", "sex:0=male")),
        )
    meanings = axes.sex_meanings(column)
    _ask_meaning(draft, "sex", column, meanings, "male, female, unknown or total")
    return unread.check_unknown(
        draft,
        "sex",
        column,
        [t for t, m in zip(column.texts, meanings, strict=True) if m is Label.UNKNOWN],
    )


def ages(draft: Draft) -> None:
    """Ages with a unit, packed, numbered, or named by their start."""
    cells, layout = draft.cells(), draft.layout
    if (column := axes.age_column(cells, layout)) is None:
        return None
    for name, units in cells.labels.get("age_unit", {}).items():
        if unclear := sorted(text for text in units.texts if not age_labels.unit(text)):
            fixes = draft.words(*(f"age_unit:{text}=UNIT" for text in unclear[:10]))
            return draft.ask(
                f"The ages have a unit in {name[:40]}, written {quoted(unclear)}.",
                ("each is years, months, days, hours, minutes or unknown", fixes),
                ("that is no unit", draft.words(f"ignore={name}")),
            )
    numbers = sorted(
        {int(key) for written in column.texts if (key := labels.key(written[0])).isdigit()} - {999}
    )
    plain = "age_unit" not in cells.labels and layout.get("packed") != "yes"
    if plain and not layout.get("packed") and sum(n > OLDEST for n in numbers) > len(numbers) / 2:
        firsts = sorted({str(n).zfill(len(str(numbers[-1])))[0] for n in numbers})
        fixes = draft.words("packed=yes", *(f"age_unit:{digit}=UNIT" for digit in firsts))
        return draft.ask(
            f"Ages such as {quoted(numbers[-3:])} may have their unit packed into the first digit.",
            ("each is years, years over 100, months, days, hours or minutes", fixes),
            *[("they count deaths", draft.words(f"deaths={name}")) for name in cells.labels["age"]]
            * (cells.low is None),
        )
    meanings = axes.age_meanings(column, cells, layout)
    bands = sorted({band for band in meanings if isinstance(band, Band)})
    single = [band.start for band in bands if band.end - band.start == 1]
    title = " ".join(cells.labels["age"]).lower()
    if (
        plain
        and not layout.get("starts")
        and len(single) == len(bands) > 5
        and bands[-1].end <= 30
        and re.search("group|gru|band|grp|cat|class", title)
    ):
        return draft.ask(
            f"The ages {quoted(numbers)} may number groups.",
            ("so", draft.words("age:NUMBER=AGES") + " for each"),
            ("they are years", draft.words("starts=no")),
        )
    in_fives = all(age < 5 or age % 5 == 0 for age in single) and len(single) >= len(bands) - 1
    if (
        plain
        and in_fives
        and sum(age >= 5 for age in single) > (0 if "age" in cells.labels["age"] else 3)
        and len(cells) >= 20 * (cells.low is None)
    ):
        draft.work_out("starts", "yes")
    wide = {band.start for band in bands if band.end - band.start > 1}
    for written, band in zip(column.texts, meanings, strict=True):
        if (
            isinstance(band, Band)
            and band.end - band.start > 2
            and band.end - 1 in wide
            and len(written) == 1
        ):
            draft.mean(
                "age", written, age_labels.show(Band(band.start, band.end - 1))
            )  # 30-45 beside 45-60.
    _ask_meaning(draft, "age", column, meanings, "34, 15-19, 85+, unknown or total")
    return unread.check_unknown(
        draft,
        "age",
        column,
        [t for t, m in zip(column.texts, meanings, strict=True) if m is Label.UNKNOWN],
    )
