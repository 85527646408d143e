"""Proposing whether injuries are coded by their external cause, or only by their nature."""

import re

from mortaudit.codes.ranges import covered_by
from mortaudit.codes.sets import named_sets
from mortaudit.sources.own import causes
from mortaudit.sources.own.cause_labels import NATURE, Cause
from mortaudit.sources.own.propose.doubts import MOST_SLIPS
from mortaudit.sources.own.propose.draft import Draft, quoted

_SKULL_OR_RAILWAY = covered_by("E800-E804", 9)
_ONLY_FRACTURES = covered_by("E808-E809,E839", 9)
"""Numbers that a nature of injury can have, and no external cause."""


def check(draft: Draft) -> None:
    """A code for a fracture does not say whether the death was a suicide."""
    layout, cells = draft.layout, draft.cells()
    column, meant, _ = causes.meanings(cells, layout)
    external = named_sets()["external"].codes
    by_nature, by_cause = [], []
    for number, (written, cause) in enumerate(zip(column.texts, meant, strict=True)):
        if isinstance(cause, Cause) and cause.codes:
            # Before ICD-10, only the letter E tells an external cause from a nature.
            bare = cause.revision > 9 or re.search(r"(?<![\w.])[89][0-9]{2}", written[-1][:4])
            if bare and cause.codes <= covered_by(NATURE[cause.revision], cause.revision):
                by_nature.append(number)
            elif cause.codes <= external[cause.revision]:
                by_cause.append(number)
    texts = [column.texts[number][-1] for number in by_nature]
    if layout.get("injuries") == "twice":
        draft.mean(list(cells.labels["cause"])[-1], texts, "ignore")
    if layout.get("injuries") or not by_nature:
        return
    deaths = cells.deaths_by(column)
    nature, caused = deaths[by_nature].sum(), deaths[by_cause].sum()
    old = [number for number in by_nature if meant[number].revision <= 9]
    telling = deaths[[n for n in old if meant[n].codes <= _SKULL_OR_RAILWAY]].sum()
    fractures = any(meant[n].codes <= _ONLY_FRACTURES and deaths[n] for n in old)
    twice = cells.low is not None and 0 < caused / 2 < nature < 2 * caused
    choices = [("they give only the nature of the injury", draft.words("injuries=nature"))]
    if twice:
        choices.insert(0, ("other rows give the same deaths", draft.words("injuries=twice")))
    if old:
        choices.append(("they are external causes", draft.words("injuries=external")))
    if twice or fractures or telling > max(MOST_SLIPS * nature, 5):
        draft.ask(f"The causes {quoted(texts)} may be natures of injury, not causes.", *choices)
    elif not (old or draft.auditing) and nature > MOST_SLIPS * (nature + caused):
        draft.work_out("injuries", "nature")
        draft.remarks.append(
            "Deaths that are coded by the nature of an injury may have any external cause."
        )
