"""Finding the regions that hold others."""

import re

import numpy as np

from mortaudit.sources.own import labels
from mortaudit.sources.own.labels import KNOWN, Label
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose.draft import Draft, quoted, where
from mortaudit.sources.own.propose.partition import Levels
from mortaudit.sources.own.propose.unread import labelling
from mortaudit.sources.own.table import Column

_OVERLAPPING = re.compile(r"(?i)^\W*(of which|thereof|dont|davon|darunter|de los cuales)\b")
_EXCLUDING = re.compile(r"(?i)\W+(excl|excluding|except|without|ohne|hors|sauf|sin)\b.*")


def check(draft: Draft) -> None:
    """Find a nation among its regions, and ask about any other region that may hold some."""
    layout, columns = draft.layout, list(draft.cells().labels.get("region", {}))
    disjoint = look_up(dict.fromkeys(layout.listed("disjoint")), [*columns, "region"])
    if draft.cells().low is None or not columns or disjoint:
        return
    asked = len(draft.questions)
    for name in reversed(columns * (len(columns) > 1)):
        _rolled_up(draft, columns, name)
    _by_wording(draft, columns[-1])
    if len(draft.questions) > asked:
        return
    cells = draft.cells()
    levels = Levels.of(cells, cells.labels["region"][columns[-1]], labelling(cells, "region"))
    totals = [level for level in levels.names if labels.common(level) is Label.TOTAL]
    levels = levels.without([*totals, *look_up(layout.holds, levels.names)])
    if levels.names:
        _nested(draft, columns[-1], levels, bool(totals))


def _rolled_up(draft: Draft, columns: list[str], name: str) -> None:
    """Among nested columns, a subtotal's row may be blank, or repeat the name to its left."""
    cells, position = draft.cells(), columns.index(name)
    paths = cells.column("region")
    assert paths

    def in_line(path: tuple[str, ...]) -> bool:
        outer, inner = path[:position], path[position + 1 :]
        named = all(text and labels.common(text) is not Label.TOTAL for text in outer)
        return named and all(not text or labels.common(text) is Label.TOTAL for text in inner)

    def is_suspect(path: tuple[str, ...]) -> bool:
        return path[position] in ("", *path[:position])

    suspects = sorted({p[position] for p in paths.texts if in_line(p) and is_suspect(p)})
    parts = paths.map(lambda p: in_line(p) and not labels.says_total(p[position]))
    if not suspects or not parts.any():
        return
    cells = cells.take(rows := np.flatnonzero(parts))
    kinds = Column(paths.codes, [str(is_suspect(path)) for path in paths.texts]).take(rows).merged()
    outer = [cells.labels["region"][other] for other in columns[:position]]
    levels = Levels.of(cells, kinds, [*labelling(cells, "region"), *outer])
    whole = levels.names.index("True")
    if len(levels.names) == 1 or not 0.8 < levels.overshoot(whole) < 1.25:
        return
    meant = [(name, text) for text in suspects]
    meant += [(inner, "") for inner in columns[position + 1 :] if "" in suspects]
    if levels.is_sum(whole, levels.others(whole)) and levels.low.shape[1] > 2:
        for owner, text in meant:
            draft.mean(owner, [text], "total")
        draft.remarks.append(f"In {name[:40]}, the rows of {quoted(suspects)} are subtotals.")
    else:
        draft.ask(
            f"In {name[:40]}, the rows of {quoted(suspects)} have about as many deaths as the "
            "rest.",
            (
                "they are subtotals",
                draft.words(*(f"{owner}:{text}=total" for owner, text in meant)),
            ),
            ("no region holds another", draft.words("disjoint=region")),
        )


def _by_wording(draft: Draft, name: str) -> None:
    """``Of which Alder`` lies within another region, as ``North excl. Alder`` does within North."""
    texts = draft.cells().labels["region"][name].texts
    placed = {part for parts in draft.layout.holds.values() for part in parts}
    if within := [
        text
        for text in sorted({*texts} - placed)
        if _OVERLAPPING.search(text) or _EXCLUDING.sub("", text) in {*texts} - {text}
    ]:
        draft.ask(
            f"The regions {quoted(within)} seem to lie within others.",
            ("other rows hold their deaths", where(f"{name}!", "|".join(within))),
            ("no region holds another", draft.words("disjoint=region")),
        )


def _nested(draft: Draft, name: str, levels: Levels, has_total: bool) -> None:
    layout, countries = draft.layout, draft.cells().column("country")
    given = {
        labels.country(text) for texts in (countries.texts if countries else ()) for text in texts
    }
    largest = levels.largest()
    level, rest = levels.names[largest], levels.others(largest)
    nation = len(level) > 2 and labels.country(level)
    is_sum = bool(rest) and levels.is_sum(largest, rest)
    is_own = nation and (nation in given or not given) and nation not in KNOWN["namesakes"]
    could_hold = is_own and levels.overshoot(largest) <= 1.05
    if nation and ((is_sum and (len(rest) > 1 or is_own)) or (could_hold and (given or not rest))):
        draft.mean(name, [level], "total")
        if not given:
            layout.values["country"] = nation
            draft.of_this_file |= {"country", f"{name}:{level}"}
        draft.remarks.append(f"The region {level[:40]} is read as the whole country.")
        levels, has_total = levels.without([level]), True
    # A region that is said to lie within another can hold none from outside it.
    groups = {
        group: parts
        for group, parts in levels.subtotals().items()
        if all(group not in held or {*parts} <= {*held} for held in layout.holds.values())
    }
    if not groups and not has_total and len(rest) > 1 and (is_sum or could_hold):
        groups = {level: [levels.names[n] for n in rest]}
    if groups:
        everything = set(levels.names) - {part for parts in groups.values() for part in parts}
        answers = [
            f"region:{group}=total" if everything == {group} else f"holds:{group}={'|'.join(parts)}"
            for group, parts in groups.items()
        ]
        group, parts = next(iter(groups.items()))
        draft.ask(
            f"Among the regions, {quoted(groups)} may be the sum of others: one cell has "
            f"{levels.shown([group, *parts])}.",
            ("so", draft.words(*answers)),
            ("no region holds another", draft.words("disjoint=region")),
        )
