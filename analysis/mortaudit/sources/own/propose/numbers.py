"""Proposing how counts are written: the decimal mark, blanks and errors."""

import re
from collections.abc import Callable

import numpy as np

from mortaudit.sources.own import labels
from mortaudit.sources.own.cells import NOTE, Cells, data_rows, relabelled_counts
from mortaudit.sources.own.propose.draft import MOST_SHOWN, Draft
from mortaudit.sources.own.table import MISSING, Column

_PER_HEAD = re.compile(r"(?i)\b(per|por|pour|je|pro) 1[0., ]{3,}|in thousands|\b000s")
_HIDING_DASH = re.compile(
    r"""(dash|(^|[ ("'])-[ :=)"'])[^.;]{0,40}"""
    "(suppress|confiden|withheld|fewer|less than|<|not available)"
)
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

    titles = [line for part in table.parts for line in part.titles if _PER_HEAD.search(line)]
    counted = layout.named("deaths") or layout.get("rows") or layout.match
    if titles and draft.value == "deaths" and not counted:
        draft.ask(
            f"The title {titles[0][:80]!r} speaks of rates, from which deaths cannot be counted.",
            ("the columns that are read hold counts", draft.words("rows=counts")),
        )
    if errors := [text for text in uses if text.startswith("#")]:
        draft.ask(
            f"The cell {place(errors[0])} holds the error {errors[0][:20]}.",
            (
                "its count is unknown",
                draft.words(*(f"deaths:{text}=unknown" for text in errors[:MOST_SHOWN])),
            ),
        )
    if dashes := [text for text in uses if labels.plain(text) == "-"]:
        _dash(draft, dashes[0], rows, place(dashes[0]))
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


def _dash(draft: Draft, dash: str, rows: Cells, place: str) -> None:
    """A dash is nil, unless a note to the table uses it to hide a count."""
    table = draft.table
    notes = table.filled[1].take(rows.left_out.get(NOTE, np.zeros(0, int))).texts
    said = map(labels.plain, [*notes, *table.parts[0].titles])
    if note := next(filter(_HIDING_DASH.search, said), None):
        draft.ask(
            f"The cell {place} is a dash, and a note says {note[:80]!r}.",
            ("it hides a count under 5 (or give another range)", draft.words(f"deaths:{dash}=0-4")),
            ("it means no deaths", draft.words(f"deaths:{dash}=0")),
        )
    elif draft.value == "deaths" and not draft.layout.match:
        draft.remarks.append("A dash is read as no deaths.")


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
        # Fractions rarely stand among many whole numbers, and a CSV's comma is no decimal mark.
        grouped = plain >= sum(map(uses.__getitem__, doubtful)) or (
            mark == "," and all(t and t.separator == "," for t in texts)
        )
        draft.work_out("decimal", other)
        if not grouped or any(d.isdigit() and len(d) > 3 for d in sure):
            draft.ask(
                f"The number {text[:20]}, in {place(text)}, could have a decimal or a thousands "
                "mark.",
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
        names, mark = draft.layout.counts("deaths"), draft.layout.get("decimal") or "."
        rated = [name for name in names if set(draft.table[name].texts) & set(fractions)]
        choices = [("these are counts of deaths all the same", draft.words(f"decimal={mark}"))]
        if len(rated) < len(names):
            choices.insert(0, ("those columns are rates", draft.words(f"ignore={'|'.join(rated)}")))
        cell = place(fractions[0])
        draft.ask(
            f"The cell {cell} holds the fraction {fractions[0][:20]}, as a rate would.", *choices
        )
