"""Run by ``./run lowest`` alone. A resolver passes over a bound that it cannot install."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("requirement", map(Requirement, PROJECT["dependencies"]), ids=str)
def test_the_declared_bound_is_what_is_installed(requirement):
    (bound,) = (limit.version for limit in requirement.specifier if limit.operator == ">=")
    assert Version(version(requirement.name)) == Version(bound)


def test_so_is_pythons():
    assert ">={}.{}".format(*sys.version_info) in PROJECT["requires-python"].split(",")
