"""The committed results of the slow checks, which reports read and never run."""

from __future__ import annotations

import json
from dataclasses import dataclass

import pandas as pd

from mortaudit.core.paths import DATA
from mortaudit.core.years import Window

VALIDATION = DATA / "suicide/validation.json"
CALIBRATION = DATA / "suicide/calibration.json"


@dataclass(frozen=True, eq=False)
class Scores:
    """What ``data-raw/suicide_scores.py`` found.

    Attributes:
        model_version: Of the models that were scored.
        input_hash: Of the evidence on which they were scored, as in `Methods`.
        release: That evidence's release, in words.
        years: Its window.
        table: As in `Validation`, for every hold-out.
        comparisons: The same.
        by_method: The same.
        calibration: ``model_version``, ``runs``, ``passed`` and the ``table`` of the calibration.
    """

    model_version: int
    input_hash: str
    release: str
    years: Window
    table: pd.DataFrame
    comparisons: pd.DataFrame
    by_method: pd.DataFrame
    calibration: dict


def committed_scores() -> Scores:
    """The scores that the package carries."""
    found, calibration = (json.loads(path.read_text()) for path in (VALIDATION, CALIBRATION))
    tables = {name: pd.DataFrame(found[name]) for name in ("table", "comparisons", "by_method")}
    return Scores(**found | tables | {"years": tuple(found["years"])}, calibration=calibration)
