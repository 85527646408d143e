"""Proposing how numbers and labels are written, and asking where they could be read two ways."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl

from mortaudit.codes.lists import LISTS
from mortaudit.codes.ranges import covered_by
from mortaudit.sources.own import age_labels, axes, cause_labels, causes, labels, unread
from mortaudit.sources.own.age_labels import OLDEST, Band
from mortaudit.sources.own.cause_labels import ALL_CAUSES, Cause
from mortaudit.sources.own.cells import data_rows, relabelled_counts
from mortaudit.sources.own.draft import MOST_SHOWN, Draft, quoted
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.roles import as_band
from mortaudit.sources.own.table import MISSING, Column

MOST_SLIPS = 0.05
"""Above this share, labels that cannot be read are a wrong column or a code, not slips."""
_ICD9_FROM, _ICD10_FROM = 1979, 1994
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")


def numbers(draft: Draft) -> None:
    """The decimal mark, and what a blank or an error in place of a count stands for."""
    layout, table = draft.layout, draft.table
    names = [*layout.counts(draft.value)]
    if not names:
        return
    rows = data_rows(table, layout, draft.value)
    at = rows.positions(np.arange(len(rows)))
    written = Column.stacked(
        [relabelled_counts(table[name].take(at), layout, name) for name in names]
    )
    uses = dict(zip(written.texts, np.bincount(written.codes).tolist(), strict=True))

    def place(text: str) -> str:
        column, row = divmod(int(np.argmax(written.codes == written.texts.index(text))), len(at))
        return f"{names[column][:40]} at {table.place(at[row])}"

    if errors := [text for text in uses if text.startswith("#")]:
        draft.ask(
            f"The cell {place(errors[0])} holds the error {errors[0][:20]}.",
            (
                "its count is unknown",
                draft.words(*(f"deaths:{text}=unknown" for text in errors[:MOST_SHOWN])),
            ),
        )
    figures = {text: digits for text in uses if (digits := labels.digits(text))}
    if not layout.get("decimal"):
        _decimal(draft, figures, uses, place)
    blanks = [text for text in uses if labels.is_blank(text) and text != MISSING]
    spread = [said for said in layout.counts(draft.value).values() if set(said) - {"year", "of"}]
    totalled = len(spread) < len(names) and bool(spread)
    if (
        blanks
        and spread
        and len(names) > 1
        and not (layout.get("blank") or totalled)
        and draft.value == "deaths"
    ):
        partly = written.map(labels.is_blank).reshape(len(names), -1)
        if (partly.any(axis=0) & ~partly.all(axis=0)).any():
            draft.ask(
                f"The cell {place(blanks[0])} is blank.",
                ("a blank means no deaths", draft.words("blank=zero")),
                ("it hides a count under 5 (or give another range)", draft.words("blank=0-4")),
                ("it could be any count", draft.words("blank=unknown")),
            )


def _decimal(
    draft: Draft, figures: dict[str, str], uses: dict[str, int], place: Callable[[str], str]
) -> None:
    doubtful = {
        text: found[1]
        for text, digits in figures.items()
        if (found := _AMBIGUOUS.fullmatch(digits))
    }
    sure = [digits for text, digits in figures.items() if text not in doubtful]
    decimals = {
        mark
        for mark, other in (".,", ",.")
        if any(labels.number(d, other) is None and labels.number(d, mark) is not None for d in sure)
    }
    texts = [part.sheet.text for part in draft.table.parts]
    plain = sum(uses[text] for text, digits in figures.items() if digits.isdigit() and int(digits))
    if len(decimals) == 1:
        draft.work_out("decimal", decimals.pop())
    elif doubtful:
        text, mark = next(iter(doubtful.items()))
        other = ".,".replace(mark, "")
        # Fractions are rarely mixed with many whole numbers, and a comma in a CSV is no decimal mark.
        grouped = plain >= sum(map(uses.__getitem__, doubtful)) or (
            mark == "," and all(t and t.separator == "," for t in texts)
        )
        draft.work_out("decimal", other)
        if not grouped or any(d.isdigit() and len(d) > 3 for d in sure):
            draft.ask(
                f"The number {text[:20]}, in {place(text)}, could have a decimal or a thousands mark.",
                (f"it is {labels.number(text, other):.0f}", draft.words(f"decimal={other}")),
                ("it is a fraction", draft.words(f"decimal={mark}")),
            )
            return
    fractions = [
        text
        for text, digits in figures.items()
        if (labels.number(digits, draft.layout.get("decimal") or ".") or 0) % 1
    ]
    if fractions and draft.value == "deaths" and not draft.layout.named("deaths"):
        draft.ask(
            f"The cell {place(fractions[0])} holds the fraction {fractions[0][:20]}, as a rate would.",
            (
                "these are counts of deaths all the same",
                draft.words(f"decimal={draft.layout.get('decimal') or '.'}"),
            ),
        )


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
    worded = (
        cells.low is not None
        and lost > 0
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
            f"The {role} {quoted(texts)} cannot be read, first at {cells.place(column, unclear[0])}.",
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
    for name, column in draft.cells().labels.get("country", {}).items():
        others = sorted(text for text in column.texts if not labels.country(text))
        if others and len(others) < len(column.texts):
            draft.mean(name, others, "ignore")
            draft.remarks.append(
                f"Left out, as no country that is known: {quoted(others)}. Name one as in --columns 'country:NAME=ISO3'."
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


def revisions(draft: Draft) -> None:
    """The ICD revision, and whether numbers are codes at all."""
    cells, layout = draft.cells(), draft.layout
    texts = {text for written in causes.column_of(cells).texts for text in written}
    if not layout.get("list") and not layout.get("digits"):
        _bare_numbers(draft, texts)
    if layout.get("icd") or layout.get("list"):
        return draft.work_out(
            "icd", str(LISTS[layout.get("list")].revision) if layout.get("list") else ""
        )
    votes = Counter[int]()
    for text in filter(cause_labels.is_coded, texts) if not layout.get("digits") else texts:
        fits = {
            max(r, 9): code
            for r, code in causes.readings(text, layout).items()
            if code != ALL_CAUSES
        }
        if len(fits) == 1:  # A suicide's code is never taken for a slip.
            [(revision, code)] = fits.items()
            votes[revision] += (
                3 if covered_by(code, revision) & cause_labels.stated("suicide", revision) else 1
            )
    used = sorted(r for r, count in votes.items() if count >= min(3, max(votes.values())))
    windows = [
        w
        for written in (cells.column("year") or Column(np.zeros(0), [])).texts
        if isinstance(w := axes.year_of(written, layout), tuple)
    ]
    first, last = min(windows, default=(2000, 2000))[0], max(windows, default=(2000, 2000))[1]
    named = re.findall(
        r"(?i)(?:icd|cie|cid|cim)[ _-]?(7|8|9|10|11)(?![0-9])", " ".join(cells.labels["cause"])
    )
    coded = any(map(cause_labels.is_coded, texts))
    if not used:
        used = [int(named[0])] if named else [9 if coded and last < _ICD10_FROM else 10]
    if 9 in used and named and named[0] in "789":
        used[0] = int(named[0])
    elif 9 in used and first < _ICD9_FROM:
        draft.ask(
            f"Codes such as {quoted(sorted(texts)[-3:])} could be ICD-7, ICD-8 or ICD-9, whose numbers mean different causes.",
            *(
                (
                    f"they are ICD-{revision}",
                    draft.words(f"icd={'|'.join(map(str, [revision, *used[1:]]))}"),
                )
                for revision in (7, 8, 9)
            ),
            ("the revision changes", draft.words("icd=YEAR-YEAR:8|YEAR-YEAR:9")),
        )
    elif 9 in used:
        draft.remarks.append(
            "Codes in numbers are read as ICD-9; if they are ICD-8, add --columns icd=8."
        )
    return draft.work_out("icd", "|".join(map(str, used)))


def _bare_numbers(draft: Draft, texts: set[str]) -> None:
    numbers = sorted(
        (text.removesuffix(".0") for text in texts if re.fullmatch(r"[0-9]{1,4}", text)), key=int
    )
    if len(numbers) < max(len(texts) / 2, 1):
        return
    lengths, zeros = (
        {len(text) for text in numbers},
        any(text[0] == "0" != text for text in numbers),
    )
    values = [int(text) for text in numbers]
    listed = ("they number the rows of a list", draft.words("cause:NUMBER=CODES") + " for each")
    if all(1000 <= value <= 1103 or 1901 <= value <= 1903 for value in values):
        draft.ask(
            f"The causes {quoted(numbers)} may number the rows of WHO's list 101.",
            ("so", draft.words("list=101")),
            ("they are ICD codes", draft.words("digits=4")),
        )
    elif (
        min(lengths) < 3
        or (len(lengths) > 1 and not zeros)
        or (values[-1] < 400 and len(values) > 5 and values[-1] - values[0] < 1.2 * len(values))
    ):
        digits = max(*lengths, 3)
        choices = [
            (
                f"they are ICD codes of {digits} digits that lost their leading zeros, so that {numbers[0]} is {numbers[0].zfill(digits)}",
                draft.words(f"digits={digits}"),
            )
        ]
        if digits == 4 and 3 in lengths:
            choices.append(("those of 3 digits are whole categories", draft.words("digits=3")))
        # Causes of death that are coded in ICD do not all lie under 400.
        draft.ask(
            f"The causes {quoted(numbers)} may be codes that lost their zeros, or the numbers of a list's rows.",
            *choices * (values[-1] >= 400),
            listed,
        )
    else:
        return
    draft.work_out("digits", str(max(*lengths, 3)))


def unnamed_causes(draft: Draft) -> None:
    """Causes that cannot be read: slips, the rows of a list that are only named, or a question."""
    cells, layout = draft.cells(), draft.layout
    column, meanings, _ = causes.meanings(cells, layout)
    unclear = [
        text for text, meaning in zip(column.texts, meanings, strict=True) if meaning is None
    ]
    if layout.get("unnamed") or not unclear:
        return None
    read = [meaning for meaning in meanings if isinstance(meaning, Cause)]
    named_all = any(ALL_CAUSES in cause_labels.readings(text[-1]).values() for text in column.texts)
    is_list = 2 * sum(cause_labels.is_range(cause.text) for cause in read) >= len(read) and (
        read or named_all
    )
    vague = [
        text for text in unclear if labels.common(text[-1]) is Label.UNKNOWN and len(text[-1]) < 12
    ]
    asked = len(draft.questions)
    unread.check_unknown(draft, "cause", causes.column_of(cells), vague if is_list else unclear)
    if len(draft.questions) > asked or draft.cells() is not cells:
        return None if len(draft.questions) > asked else unnamed_causes(draft)
    unclear = [text for text in unclear if text not in vague]
    deaths = cells.deaths_by(column)
    lost = deaths[list(map(set(unclear).__contains__, column.texts))].sum()
    worded = [text for text in unclear if re.search(r"[^\W\d]{5}", text[-1])]
    if unclear and cells.low is not None and is_list:
        draft.work_out("unnamed", "ignore")
        names = quoted(sorted({text[-1] for text in unclear}))
        draft.remarks.append(
            f"Set aside, for want of codes: {names}. Give any its codes, as in --columns 'cause:NAME=X60-X84'."
        )
    elif (worded and cells.low is not None) or lost > (
        MOST_SLIPS if worded else 0.5
    ) * deaths.sum():
        texts = sorted({text[-1] for text in worded or unclear})
        choices = [
            (
                "you know the codes",
                draft.words(f"cause:{texts[0]}=CODES") + " for each that you need",
            )
        ]
        if read:
            choices.append(
                ("these are deaths under codes that no row has", draft.words("unnamed=rest"))
            )
        if read and cells.low is not None:
            choices.append(("these are subtotals of other rows", draft.words("unnamed=ignore")))
        draft.ask(
            f"The cause {quoted(texts)} is no ICD code, first at {cells.place(column, (worded or unclear)[0])}.",
            *choices,
        )
    return None


def categories(draft: Draft) -> None:
    """Whether X70 beside X70.0 is their subtotal, or the deaths with no further digit."""
    if draft.layout.get("categories") or draft.cells().low is None:
        return
    read = draft.entries()
    if not (parents := causes.categories(read.axes["cause"])):
        return
    keys, exact = list(read.axes), read.frame.filter(pl.col("low") == pl.col("high"))
    category = pl.col("cause").replace_strict(parents, default=None, return_dtype=pl.Int32)
    parts = (
        read.frame.with_columns(category)
        .drop_nulls("cause")
        .group_by(keys)
        .agg(parts=pl.sum("low"), most=pl.sum("high"))
    )
    pairs = parts.join(exact, keys, "left").filter(pl.col("parts") > 0)
    both = pairs.drop_nulls("low")
    short = (
        pairs.height
        - both.filter(pl.col("low") >= 0.9 * pl.col("parts") - 3, pl.col("low") > 0).height
    )
    equal = both.filter(pl.col("low").is_between("parts", "most"), pl.col("low") > 5).height
    if both.is_empty() or (short > 0.2 * pairs.height and equal <= both.height / 2):
        draft.work_out("categories", "parts")
    elif not short and (
        equal > max(2, both.height / 3) or (equal == both.height and both["low"].sum() > 50)
    ):
        draft.work_out("categories", "totals")
    else:
        node, low, summed, row = both.sort("low").select("cause", "low", "parts", "row").row(-1)
        draft.work_out("categories", "totals")
        draft.ask(
            f"The category {read.axes['cause'].values[node].text}, at {draft.table.place(row)}, has {low:,.0f} deaths, and its subdivisions have {summed:,.0f}.",
            ("a category is the subtotal of its subdivisions", draft.words("categories=totals")),
            ("it holds the deaths with no further digit", draft.words("categories=parts")),
        )
    if both.height:
        how = (
            "their subtotals"
            if draft.layout.get("categories") == "totals"
            else "deaths with no further digit, and added to them"
        )
        draft.remarks.append(f"Rows for a category beside its subdivisions are read as {how}.")


def overlaps(draft: Draft) -> None:
    """Set aside rows whose ages or codes cut across others'."""
    for role in ("age", "cause"):
        if (read := draft.entries()).cells.low is None or role not in read.axes:
            continue
        axis, pairs = read.axes[role], list(read.overlaps[role])
        spans = axes.age_spans(axis) if role == "age" else causes.spans_of(axis)
        suicide = {
            n
            for n in spans
            if role == "cause"
            and axis.values[n].codes <= cause_labels.stated("suicide", axis.values[n].revision)
        }
        dropped = []
        while pairs:
            conflicts = Counter(node for pair in pairs for node in pair)
            dropped.append(
                max(
                    conflicts,
                    key=lambda node: (node not in suicide, conflicts[node], spans[node].size),
                )
            )
            pairs = [pair for pair in pairs if dropped[-1] not in pair]
        texts = [
            text[-1]
            for text, node in zip(axis.column.texts, axis.nodes, strict=True)
            if node in dropped
        ]
        if dropped:
            seen, kept = axis.seen(axes.units(read.cells)), [n for n in spans if n not in dropped]
            for row in np.unique(seen, axis=0):
                left = cause_labels.union(spans[n] for n in kept if row[n])
                if not row[axes.TOTAL] and any(row[n] and not spans[n] <= left for n in dropped):
                    if role == "age":
                        return draft.ask(
                            f"The ages {quoted(texts)} overlap others in part.",
                            ("they are written loosely", draft.words(f"age:{texts[0]}=AGES")),
                        )
                    draft.work_out("hidden", "causes")  # Some deaths are now in no row.
            draft.remarks.append(
                f"Set aside, since they overlap other rows in part: the {role} {quoted(texts)}."
            )
            for name in read.cells.labels[role]:
                draft.mean(name, texts, "ignore")
    return None


def repeats(draft: Draft) -> None:
    """A block with one category is printed twice, with the same counts."""
    read = draft.entries()
    if read.cells.low is None or not read.has_totals or draft.layout.get("repeats"):
        return
    nodes = {key: np.ascontiguousarray(axis.ids) for key, axis in read.axes.items()}
    parts = pl.DataFrame(nodes | {"low": read.cells.low}).filter(
        ~np.any([axis.sums[axis.column.codes] for axis in read.axes.values()], axis=0)
    )
    twice = (
        parts.group_by(list(nodes))
        .agg(pl.len(), pl.max("low"), least=pl.min("low"))
        .filter(pl.col("len") > 1)
    )
    if 20 <= 0.95 * twice["low"].sum() <= twice["least"].sum() and twice.height < parts.height / 10:
        draft.work_out("repeats", "once")
        draft.remarks.append(
            "Rows that have the labels and the counts of another are counted once."
        )
