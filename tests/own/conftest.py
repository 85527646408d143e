"""Counts as the command prints them."""

import io

import pandas as pd
import pytest


@pytest.fixture
def counted(cli):
    """The table of a ``deaths`` that leaves no question."""

    def table(*arguments):
        run = cli("deaths", *arguments, "--format", "csv")
        assert run.status == 0, run.err
        return pd.read_csv(io.StringIO(run.out))

    return table
