"""The choices that the data cannot settle. Each combination gets an equal part of the draws."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from mortaudit.inference.composition.model import Alternative
from mortaudit.suicide import change
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.records import Record
from mortaudit.suicide.tree import METHODS, POISON_SPLITS, POISONS, SPLITS, TREE

_PESTICIDE = np.equal(METHODS, "pesticide")
_OTHER_POISONS = np.isin(METHODS, list(POISONS)) & ~_PESTICIDE


def alternatives(
    evidence: Evidence, records: Sequence[Record], design: np.ndarray
) -> list[Alternative]:
    """Every way to read the records. A choice that bears on none of them is not made."""
    assumed = evidence.assumptions
    designs, leans = [design], [np.zeros((len(records), SPLITS))]
    if (year := china_last_year(evidence, records)) is not None:
        stalled, chinese = design.copy(), [n for n, r in enumerate(records) if r.iso3 == "CHN"]
        stalled[chinese] = change.design(
            [records[n] for n in chinese], evidence.apart, evidence.window, year
        )
        designs = [design if continues else stalled for continues in assumed.china_trend_continues]
    if any(map(has_other_poison, records)):
        leans = [
            np.stack([_lean(r, share) for r in records]) for share in assumed.india_other_poison
        ]
    return [Alternative(*pair) for pair in product(leans, designs)]


def china_last_year(evidence: Evidence, records: Sequence[Record]) -> int | None:
    """The last year of China's national sources, if that is before the window."""
    last = max((r.years[-1] for r in records if r.iso3 == "CHN" and not r.place), default=None)
    return last if last and last < evidence.window[0] else None


def has_other_poison(record: Record) -> bool:
    """Whether it is a record of India's police that sets other poisons apart from pesticides."""
    is_police = record.series[:2] == ("IND", "police")
    return is_police and bool(record.tally.counted[list(POISON_SPLITS)].all())


def _lean(record: Record, share: float) -> np.ndarray:
    """By how much its log-odds err, if this share of its other poisonings are by pesticide."""
    if not has_other_poison(record):
        return np.zeros(SPLITS)
    deaths = record.tally.spread() + 0.5
    moved = share * deaths * _OTHER_POISONS
    return TREE.logits_of(deaths) - TREE.logits_of(deaths - moved + moved.sum() * _PESTICIDE)
