"""Disclosure control, export, wording, and a light start."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mortaudit.core import export, words


def test_text_cannot_run_as_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", " @x", "-2", "plain"], "change": [-2, 1, 0, 3]})
    assert export.to_csv(table).splitlines() == [
        "'=name,change",
        "'=1+1,-2",
        "' @x,1",
        "'-2,0",
        "plain,3",
    ]


def test_json_is_strict():
    value = {"a": np.float64("nan"), "b": pd.DataFrame({"n": pd.array([1, None], "Int64")})}
    assert json.loads(export.to_json(value)) == {"a": None, "b": [{"n": 1}, {"n": None}]}


def test_wording():
    assert [words.percent(x) for x in (0, 0.004, 0.3, 0.996, 1, np.nan)] == [
        *["0%", "under 1%", "30%", "over 99%", "100%", "unknown"]
    ]
    assert words.number(26_043, 2) == "26,000"
    assert words.periods([2021, 2017, 2018]) == "2017–2018, 2021"


def test_help_loads_no_heavy_library():
    code = (
        "import sys, mortaudit.cli as c; c.parser(); print({'numpy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("command", [["coverage"], ["deaths", "--format", "json"]])
def test_counting_from_the_command_line_does_not_wait_for_pandas(command):
    script = (
        f"import sys, mortaudit.cli as c; c.main({command}); assert 'pandas' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
