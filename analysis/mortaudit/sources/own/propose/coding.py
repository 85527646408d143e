"""Proposing how causes are coded: the revision, lost zeros, names and subtotals."""

import re
from collections import Counter

import numpy as np
import polars as pl

from mortaudit.codes.lists import LISTS
from mortaudit.codes.ranges import covered_by
from mortaudit.sources.own import axes, cause_labels, causes, labels
from mortaudit.sources.own.cause_labels import ALL_CAUSES, Cause
from mortaudit.sources.own.entries import at
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.propose import unread
from mortaudit.sources.own.propose.doubts import MOST_SLIPS
from mortaudit.sources.own.propose.draft import Draft, quoted
from mortaudit.sources.own.table import Column

_ICD9_FROM, _ICD10_FROM = 1979, 1994


def revisions(draft: Draft) -> None:
    """The ICD revision, and whether numbers are codes at all."""
    cells, layout = draft.cells(), draft.layout
    texts = {text for written in causes.column_of(cells).texts for text in written}
    if not layout.get("list") and not layout.get("digits"):
        _bare_numbers(draft, texts)
    if layout.get("icd") or layout.get("list"):
        if layout.get("list") == "own":
            draft.work_out("unnamed", "ignore")
        listed = LISTS.get(layout.get("list"))
        return draft.work_out("icd", str(listed.revision if listed else 10))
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
            f"Codes such as {quoted(sorted(texts)[-3:])} could be ICD-7, ICD-8 or ICD-9, whose "
            "numbers mean different causes.",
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
    listed = (
        "they number the rows of a list",
        draft.words("list=own", "cause:NUMBER=CODES") + " for each that you need",
    )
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
                f"they are ICD codes of {digits} digits that lost their leading zeros, so that "
                f"{numbers[0]} is {numbers[0].zfill(digits)}",
                draft.words(f"digits={digits}"),
            )
        ]
        if digits == 4 and 3 in lengths:
            choices.append(("those of 3 digits are whole categories", draft.words("digits=3")))
        # Causes of death that are coded in ICD do not all lie under 400.
        draft.ask(
            f"The causes {quoted(numbers)} may be codes that lost their zeros, or the numbers of "
            "a list's rows.",
            *choices * (values[-1] >= 400),
            listed,
        )
    else:
        return
    draft.work_out("digits", str(max(*lengths, 3)))


def unnamed_causes(draft: Draft) -> None:
    """Causes that cannot be read: slips, the rows of a list that are only named, or a question."""
    cells = draft.cells()
    column, meanings, _ = causes.meanings(cells, draft.layout)
    unclear = [text for text, one in zip(column.texts, meanings, strict=True) if one is None]
    if draft.layout.get("unnamed") or not unclear:
        return
    deaths = dict(zip(column.texts, cells.deaths_by(column).tolist(), strict=True))
    read = [meaning for meaning in meanings if isinstance(meaning, Cause)]
    vague = {t for t in unclear if labels.common(t[-1]) is Label.UNKNOWN and len(t[-1]) < 12}
    names = [t for t in unclear if t not in vague and re.search(r"[^\W\d]{5}", t[-1])]
    has_all = any(ALL_CAUSES in cause_labels.readings(text[-1]).values() for text in column.texts)
    grouped = 2 * sum(cause_labels.is_range(cause.text) for cause in read) >= len(read)
    is_list = (read or has_all) and (grouped or len(names) > max(len(read), 5))

    asked = len(draft.questions)
    could_be_total = list(vague) if is_list or len(names) > 5 else unclear
    unread.check_unknown(draft, "cause", causes.column_of(cells), could_be_total)
    if len(draft.questions) > asked:
        return
    written = sorted({*unclear} - vague, key=lambda text: (-deaths[text], text))
    lost = sum(deaths[text] for text in unclear) / max(sum(deaths.values()), 1)
    if draft.cells() is not cells:  # One of them was the total.
        unnamed_causes(draft)
    elif written and cells.low is not None and is_list:
        draft.work_out("unnamed", "ignore")
        draft.remarks.append(
            f"Set aside, for want of codes: {quoted(sorted({text[-1] for text in written}))}. "
            "Give any its codes, as in --columns 'cause:NAME=X60-X84'."
        )
    elif (names and (cells.low is not None or lost > MOST_SLIPS)) or lost > 0.5:
        shown = [text for text in written if text in names] or written or unclear
        _ask_codes(draft, [text[-1] for text in shown], cells.place(column, shown[0]), bool(read))


def _ask_codes(draft: Draft, texts: list[str], place: str, beside_codes: bool) -> None:
    codes = draft.words(f"cause:{texts[0]}=CODES") + " for each that you need"
    choices = [("you know the codes", codes)] * bool(texts[0])
    if not beside_codes:
        choices.append(("another column gives the cause", draft.words("cause=COLUMN")))
    else:
        choices.append(
            ("these are deaths under codes that no row has", draft.words("unnamed=rest"))
        )
        if draft.cells().low is not None:
            choices.append(("these are subtotals of other rows", draft.words("unnamed=ignore")))
    draft.ask(
        f"The cause {quoted(dict.fromkeys(texts))} is no ICD code, first at {place}.", *choices
    )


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
    # Only a margin that prints categories can lack one.
    margin = pl.struct(at(read.axes[key].heights, key) for key in keys if key != "cause")
    printed = exact.filter(pl.col("cause").is_in(set(parents.values())), pl.col("low") > 0)
    parts = parts.filter(pl.col("parts") > 0)
    pairs = parts.filter(margin.is_in(printed.select(margin).to_series().implode()))
    pairs = pairs.join(exact, keys, "left")
    both = pairs.drop_nulls("low")
    short = (
        pairs.height
        - both.filter(pl.col("low") >= 0.9 * pl.col("parts") - 3, pl.col("low") > 0).height
    )
    equal = both.filter(pl.col("low").is_between("parts", "most")).height
    if parts.height and printed.height and pairs.is_empty():
        draft.work_out("categories", "totals")
    elif both.is_empty() or (short > 0.2 * pairs.height and equal <= both.height / 2):
        draft.work_out("categories", "parts")
    elif not short and (
        equal > max(9, both.height / 2) or (equal == both.height and both["low"].sum() > 50)
    ):
        draft.work_out("categories", "totals")
    else:
        node, low, summed, row = both.sort("low").select("cause", "low", "parts", "row").row(-1)
        draft.work_out("categories", "totals")
        draft.ask(
            f"The category {read.axes['cause'].values[node].text}, at {draft.table.place(row)}, "
            f"has {low:,.0f} deaths, and its subdivisions have {summed:,.0f}.",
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
