"""The committed results of the slow checks, which reports read and never run."""

import json
from dataclasses import dataclass
from functools import cache

import pandas as pd

from mortaudit.core.cache import content_hash
from mortaudit.core.code_version import code_version
from mortaudit.core.paths import DATA
from mortaudit.core.result import LEVEL
from mortaudit.core.years import Window
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.methods import gather_evidence
from mortaudit.suicide.states import MODELLED, covariate_history, member_states
from mortaudit.suicide.validation import scored_records

VALIDATION = DATA / "suicide/validation.json"
CALIBRATION = DATA / "suicide/calibration.json"
_READERS = (
    *("suicide.study_file", "inference.studies"),
    *(
        "suicide.states._states",
        "suicide.states.covariate_history",
        "suicide.assumptions.default_assumptions",
    ),
)


@dataclass(frozen=True, eq=False)
class Scores:
    """What ``data-raw/suicide_scores.py`` found.

    Attributes:
        model_version: Of the models that were scored.
        check_version: Of the code that scored them.
        input_hash: Of the evidence on which they were scored, as in `Methods`.
        answers_hash: Of the counts that they had to predict.
        release: That evidence's release, in words.
        years: Its window.
        table: As in `Validation`, for every hold-out.
        comparisons: The same.
        by_method: The same.
        calibration: Its `calibration_stamp`, ``runs``, ``passed`` and ``table``.
    """

    model_version: str
    check_version: str
    input_hash: str
    answers_hash: str
    release: str
    years: Window
    table: pd.DataFrame
    comparisons: pd.DataFrame
    by_method: pd.DataFrame
    calibration: dict

    @property
    def of_this_model(self) -> bool:
        """Whether both checks were run on the models as they now are."""
        return self.model_version == self.calibration["model_version"] == model_version()


def committed_scores() -> Scores:
    """The scores that the package carries."""
    validation, calibration = (json.loads(path.read_bytes()) for path in (VALIDATION, CALIBRATION))
    tables = {key: pd.DataFrame(validation[key]) for key in ("table", "comparisons", "by_method")}
    years = {"years": tuple(validation["years"])}
    return Scores(**validation | tables | years, calibration=calibration)


@cache
def model_version() -> str:
    """A hash of the models' code, from their evidence to their draws."""
    return _version("estimate.Estimate")


def validation_stamp(data: Dataset) -> dict[str, str]:
    """The hashes of all that a validation on ``data`` depends on."""
    evidence = gather_evidence(data)
    answers = [(record.iso3, record.tally) for record in scored_records(evidence, data)]
    scoring = ("holdouts.answers", "holdouts.folds", "validation._run", "validation.scores")
    return {
        "model_version": model_version(),
        "check_version": _version(*scoring),
        "input_hash": evidence.input_hash,
        "answers_hash": content_hash([answers, LEVEL]),
    }


def calibration_stamp() -> dict[str, str]:
    """The hashes of all that the calibration depends on."""
    return {
        "model_version": model_version(),
        "check_version": _version("calibration.calibrate_model"),
        "input_hash": content_hash(
            [member_states()[MODELLED], covariate_history(), default_assumptions()]
        ),
    }


def _version(*entries: str) -> str:
    return code_version(
        *(f"suicide.{entry}" for entry in entries),
        within=("suicide", "inference"),
        without=_READERS,
    )
