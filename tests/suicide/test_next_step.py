"""The step that a brief recommends, on cases worked by hand."""

import pytest

from mortaudit import Thresholds
from mortaudit.suicide.next_step import Step, next_step

SOUND = {
    "status": "usable",
    "latest_year": 2022,
    "reporting": "current",
    "recorded": 900,
    "recorded_ratio": 1.0,
    "undetermined_share": 0,
    "unspecified_share": 0,
    "residual_share": 0,
}


@pytest.mark.parametrize(
    ("differences", "detail", "step"),
    [
        ({}, True, Step("keep")),
        ({"recorded_ratio": None, "residual_share": 0.1}, True, Step("residual", 90)),
        ({"recorded_ratio": 0.75, "undetermined_share": 0.1}, True, Step("unrecorded", 300)),
        ({"recorded_ratio": 1.5, "undetermined_share": 0.1}, True, Step("undetermined", 100)),
        # 600 are unrecorded, but it is the 225 unspecified that bar the data's use.
        (
            {"status": "weak", "recorded_ratio": 0.6, "unspecified_share": 0.25},
            True,
            Step("unspecified", 225),
        ),
        ({"status": "weak", "recorded": 0}, True, Step("none_recorded")),
        ({"status": "absent", "latest_year": None}, False, Step("start")),
        ({"status": "absent", "reporting": "late"}, True, Step("catch_up")),
        ({"status": "absent", "reporting": "late"}, False, Step("detail")),
        ({"status": "absent", "reporting": "lapsed"}, True, Step("resume")),
    ],
)
def test_the_step(differences, detail, step):
    assert next_step(SOUND | differences, detail, Thresholds()) == step
