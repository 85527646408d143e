"""Scoring the redistribution on each Brazilian state, with its investigations hidden."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mortaudit.causes import investigations
from mortaudit.causes.engine import Doubt
from mortaudit.codes.cause_lists import garbage_groups
from mortaudit.core.frames import records
from mortaudit.core.result import LEVEL, TAILS, Result
from mortaudit.core.words import listing, percent

LARGER = 5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CauseValidation(Result):
    """How well the deaths under WHO's garbage codes are predicted in each hidden ``state``.

    ``error`` is half the summed absolute error of the shares of WHO's 132 causes, among those
    ``deaths``. ``error_unlearned`` is that of the rules without other states' investigations, and
    ``error_left_out`` that of taking the valid deaths' mix. ``coverage`` is the share of causes
    whose interval holds the count found; ``coverage_larger`` is among those with 5 deaths or more,
    found or predicted.
    """

    def summary(self) -> str:
        rows = records(self.held())
        errors = listing(f"{row['error']:.3f} in {row['state']}" for row in rows)
        return (
            f"Held out, the error is {errors}. The {percent(LEVEL)} intervals hold at least "
            f"{percent(min(row['coverage'] for row in rows))} of each state's causes."
        )


def validate_causes() -> CauseValidation:
    """Predict each state from its own valid deaths, and from the others' investigations."""
    scheme, groups, rows = investigations.ghe_scheme(), garbage_groups(), []
    # WHO keeps sepsis and X59 as causes, so a death that ends under them counts as resolved.
    first, final = ([group.source == source for group in groups] for source in ("who", "gbd"))

    for name, state in investigations.states(first, final).items():
        lessons, found = investigations.lessons(name), state.found.sum(axis=0)
        doubt = Doubt(scheme, lessons, foreign=False)
        valid = state.cells.deaths.sum(axis=(0, 1))[: scheme.pieces]
        mixes = {
            "error": state.expected(lessons.adjustments).sum(axis=0),
            "error_unlearned": state.expected(investigations.no_adjustments()).sum(axis=0),
            "error_left_out": doubt.membership[:-1] @ valid,
        }
        draws = doubt.draws(state.flows(lessons.adjustments), np.zeros(scheme.pieces))[:-1]
        lower, upper = np.quantile(draws, TAILS, axis=1).round()
        covered = (lower <= found) & (found <= upper)
        errors = {
            column: abs(mix / mix.sum() - found / found.sum()).sum() / 2
            for column, mix in mixes.items()
        }
        larger = np.maximum(found, mixes["error"]) >= LARGER
        coverage = {"coverage": covered.mean(), "coverage_larger": covered[larger].mean()}
        rows.append({"state": name, "deaths": int(found.sum()), **errors, **coverage})
    note = "These scores are from Brazil, and do not show that a correction is accurate elsewhere."
    return CauseValidation(table=pl.DataFrame(rows), notes=(note,))
