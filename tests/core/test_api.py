"""The public API as a notebook and an editor meet it."""

import inspect
import re
import subprocess
import sys
from annotationlib import Format

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma
from mortaudit.cli import parser

PUBLIC = {name: getattr(ma, name) for name in ma.__all__}
FUNCTIONS = {name: thing for name, thing in PUBLIC.items() if inspect.isfunction(thing)}
SIGNATURES = {
    name: inspect.signature(function, annotation_format=Format.STRING)
    for name, function in FUNCTIONS.items()
}


def test_every_command_is_a_function():
    (commands,) = (action.choices for action in parser()._subparsers._group_actions)
    assert commands.keys() <= FUNCTIONS.keys()


def test_every_type_in_a_signature_is_exported():
    text = " ".join(
        f"{[p.annotation for p in each.parameters.values()]} {each.return_annotation}"
        for each in SIGNATURES.values()
    )
    others = {"None", "Sequence", "Mapping", "Iterable", "PathLike", "Path", "Literal"}
    assert set(re.findall(r"\b[A-Z]\w+", text)) - others <= PUBLIC.keys()


def test_every_result_has_a_summary():
    kinds = [k for k in PUBLIC.values() if inspect.isclass(k) and issubclass(k, ma.Result)]
    assert [kind for kind in kinds if kind.summary is ma.Result.summary] == [ma.Result]


@pytest.mark.parametrize(
    "wrong", [object(), b"bytes", [[None]], 1j], ids=lambda x: type(x).__name__
)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_argument_is_named(name, wrong):
    parameters = [p for p in SIGNATURES[name].parameters.values() if p.kind != p.VAR_POSITIONAL]
    needed = {p.name: "0.9" for p in parameters if p.default is p.empty}
    for parameter in parameters:
        with pytest.raises(ma.InputError, match=f"^{parameter.name} cannot be"):
            FUNCTIONS[name](**needed | {parameter.name: wrong})


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: ma.deaths(year=2021), "give years"),
        (lambda: ma.deaths(rates="no"), "rates"),
        (lambda: ma.deaths(ages=[0, 65]), "--ages"),
        (lambda: ma.deaths(years={2021, 2023}), "years"),
        (lambda: ma.deaths(country=[]), "country"),
        (lambda: ma.deaths("suicide").plot("deaths.png"), "plot"),
        (lambda: ma.pool(), "source"),
        (lambda: ma.coverage(cause="sepsis", thresholds=ma.Thresholds()), "thresholds"),
        (lambda: ma.Thresholds(min_recorded="half"), "min_recorded"),
        (lambda: ma.releases().plot(), "no plot"),
    ],
)
def test_a_slip_is_an_input_error(call, named):
    with pytest.raises(ma.InputError, match=named):
        call()


def test_arrays_and_sets_stand_for_lists():
    plain = ma.deaths("suicide", country=["DNK", "USA"], years=2021).table
    for country in ({"USA", "DNK"}, np.array(["DNK", "USA"]), pd.Series(["DNK", "USA"])):
        assert ma.deaths("suicide", country=country, years=np.int64(2021)).table.equals(plain)


def test_mypy_sees_real_types(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import mortaudit as ma\nma.coverage().mix\nma.coverage().tabel\n")
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "--follow-imports=silent"]
    said = subprocess.run([*command, script], capture_output=True, text=True, cwd=tmp_path).stdout
    assert re.findall(r"script.py:(\d): error: (.*)", said) == [
        ("3", '"MethodCoverage" has no attribute "tabel"; maybe "table"?  [attr-defined]')
    ]
