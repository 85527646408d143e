"""What an estimate says of a record's own years, and how that compares with the record."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mortaudit.core.result import TAILS
from mortaudit.core.words import period
from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide import change
from mortaudit.suicide.estimate import HEADLINE, Estimate
from mortaudit.suicide.records import Record
from mortaudit.suicide.tree import TREE

_CHECKED_DRAWS = 4000


def in_their_years(
    estimate: Estimate, name: str, records: Sequence[Record], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Log-odds ``[draw, record, split]``: the window's, plus the change that time may have made."""
    evidence, fitted = estimate.evidence, estimate.fitted(name)
    design = change.design(records, evidence.apart, evidence.window)
    used = np.flatnonzero(design.any(axis=0))
    logits = design[:, used] @ fitted.logits(count, rng, estimate.widened(name)[used], used)
    fluctuation, drift = change.covariances(records, evidence.window, evidence.assumptions)
    sizes = [split.problem.drift**2 for split in fitted.splits]
    variance = fluctuation.diagonal()[:, None] + np.outer(drift.diagonal(), sizes)
    return logits + np.sqrt(variance.clip(0)) * rng.standard_normal(logits.shape)


def recounted(tally: Tally, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Counts ``[draw, group]`` of as many deaths as the tally's, from shares ``[draw, method]``."""
    grouped = shares @ tally.groups.T
    return rng.multinomial(
        max(1, round(tally.deaths.sum())), grouped / grouped.sum(axis=1, keepdims=True)
    )


def latest_national(records: Sequence[Record]) -> list[Record]:
    """Each state's last record that covers all of it. Of two, the one with more groups."""
    national = (record for record in records if not record.place)
    ordered = sorted(national, key=lambda record: (record.years[-1], len(record.tally.deaths)))
    return list({record.iso3: record for record in ordered}.values())


def own_sources(estimate: Estimate) -> pd.DataFrame:
    """Each state's latest national source, group by group, against the headline model.

    ``lower`` and ``upper`` hold the share that a source with no error of its own would have found
    in those years, among as many deaths. A share outside them is ``missed``.
    """
    latest = sorted(latest_national(estimate.evidence.records(HEADLINE)), key=lambda r: r.iso3)
    rng = np.random.default_rng([estimate.sampling.seed, *b"sources"])
    shares = TREE.shares_of(in_their_years(estimate, HEADLINE, latest, _CHECKED_DRAWS, rng))
    rows = []
    for record, drawn in zip(latest, shares.swapaxes(0, 1), strict=True):
        tally = record.tally
        counts = recounted(tally, drawn, rng)
        total, share = counts[0].sum(), tally.deaths / tally.deaths.sum()
        lower, upper = np.quantile(counts, TAILS, axis=0, method="nearest")
        missed = (np.round(share * total) < lower) | (np.round(share * total) > upper)
        named = record.iso3, record.source, period(record.years[0], record.years[-1]), total
        figures = zip(tally.names(), share, lower / total, upper / total, missed, strict=True)
        rows += [(*named, *one) for one in figures]
    columns = ["iso3", "source", "years", "suicides", "method", "share", "lower", "upper", "missed"]
    return pd.DataFrame(rows, columns=columns)
