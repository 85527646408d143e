"""Codes and ages as people write them."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mortaudit
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.labels import Label


@pytest.mark.parametrize(
    ("code", "method"),
    [
        *((code, "hanging") for code in ["x70.0", "X700", "X70.-", "X70.0†", " X70.01", "X70X"]),
        ("X70 Intentional self-harm by hanging", "hanging"),
        ("T71 X70", "hanging"),
        ("E953.0", "hanging"),
        ("953.0", "hanging"),
        ("E950.6", "pesticide"),
        ("PC71", "hanging"),
        ("PD03&XE266", "pesticide"),
        ("NE61/PD03", "pesticide"),
        ("PD3Z", "unspecified"),
    ],
)
def test_a_code_reaches_its_method(code, method):
    source = pd.DataFrame({"year": [2021], "cause": [code], "deaths": [12]})
    table = mortaudit.deaths("suicide", "method", source=source, rates=False).table
    assert table[table.deaths_min > 0][["method", "deaths_min"]].to_numpy().tolist() == [
        [method, 12]
    ]


@pytest.mark.parametrize(
    ("text", "band"),
    [
        ("34", Band(34, 35)),
        ("15-19 years", Band(15, 20)),
        ("[25-29]", Band(25, 30)),
        ("< 1 year", Band(0, 1)),
        ("85+", Band(85, OPEN)),
        ("60 years and above", Band(60, OPEN)),
        ("03_10 a 14", Band(10, 15)),
        ("17_80 y más", Band(80, OPEN)),
        ("All ages", Label.TOTAL),
        ("Not stated", Label.UNKNOWN),
        ("999", Label.UNKNOWN),
        ("19-15", None),
        ("300", None),
    ],
)
def test_ages(text, band):
    assert age_labels.band(text) == band


PIECES = [*"0123456789-+<>.,/&()† XEYPV_", "to", "years", "days", "total", "inf", "٣", "²", "X70"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12)


@given(TEXTS)
def test_any_text_is_read_or_passed_over(text):
    band = age_labels.band(text)
    assert not isinstance(band, Band) or 0 <= band.start < band.end <= OPEN
    for revision, cause in cause_labels.readings(text).items():
        assert cause == cause_labels.ALL_CAUSES or revision in cause_labels.readings(cause)
    years = labels.years(text)
    assert not isinstance(years, tuple) or 1900 <= years[0] <= years[1] < 2100
    least, most = labels.bounds(text, (0, 9)) or (0, 0)
    assert not least > most
