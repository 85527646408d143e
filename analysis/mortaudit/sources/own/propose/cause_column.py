"""Proposing the column of causes, among several that hold codes."""

import re

from mortaudit.codes.ranges import Codes, covered_by
from mortaudit.sources.own import cause_labels, labels
from mortaudit.sources.own.propose import header
from mortaudit.sources.own.propose.draft import Draft
from mortaudit.sources.own.propose.header import usual_roles
from mortaudit.sources.own.propose.roles import (
    BY_VALUE,
    choose,
    first_values,
    mostly,
    pairs,
    unsaid,
)


def cause(draft: Draft) -> None:
    """The column of causes: the underlying one, or the finest of several that agree."""
    layout = draft.layout
    if layout.gives("cause") and (layout.gives("external") or not layout.named("cause")):
        return
    named = {
        name: rank for name in unsaid(draft) if (rank := usual_roles(name).get("cause")) is not None
    }
    coded = [name for name in unsaid(draft) if mostly(draft, name, BY_VALUE["cause"], 0.5)]
    # A rate such as 155.8 has the form of an ICD-9 code.
    coded = [
        name
        for name in coded
        if name in named
        or not ((named or labels.mentions("measure", name)) and mostly(draft, name, labels.digits))
    ]
    if not layout.gives("cause"):
        readable = [
            name for name in named if name in coded or mostly(draft, name, str.isdigit, 0.5)
        ]
        best = [name for name in readable if named[name] == min(map(named.__getitem__, readable))]
        worded = [
            name
            for name in unsaid(draft)
            if any(map(BY_VALUE["cause"], first_values(draft, name)))
            and (name in named or not mostly(draft, name, header.is_count))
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
    if mostly(draft, own, re.compile("[ST][0-9]{2}").match, 0.001) and not layout.gives("external"):
        others = [
            name
            for name in coded
            if name != own and mostly(draft, name, re.compile(r"[V-Y][0-9]{2}[.\w]*$").match)
        ]
        if others and not draft.unsettled & {own}:
            draft.ask(
                f"{own[:40]} has codes for the nature of an injury, and {others[0][:40]} has "
                "external causes.",
                ("that column gives the injuries' causes", draft.words(f"external={others[0]}")),
                ("not", draft.words(f"ignore={others[0]}")),
            )


def _codes(text: str) -> Codes | None:
    read = cause_labels.readings(text).items()
    return next((covered_by(code, r) for r, code in read if code != cause_labels.ALL_CAUSES), None)


def _agree(draft: Draft, fine: str, coarse: str) -> bool:
    """Whether the codes in one column always lie within those in another."""
    coded = ((_codes(one), _codes(other)) for one, other in pairs(draft, fine, coarse))
    within = [one <= other for one, other in coded if one and other]
    return sum(within) >= 0.95 * len(within) > 0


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
        and mostly(draft, injuries, re.compile("[ST][0-9]{2}").match, 0.001)
        and mostly(draft, others[0], re.compile("[V-Y][0-9]{2}").match)
    ):
        distinct = distinct[:1]
    wider = [name for name in rivals if name not in finest and _agree(draft, distinct[0], name)]
    if draft.layout.counts(
        draft.value
    ):  # In a row of totals, the wider column says whose they are.
        draft.layout.columns |= dict.fromkeys(
            sorted(wider, key=lambda n: len(set(draft.table.sample(n)))), "cause"
        )
    choose(draft, "cause", distinct)
