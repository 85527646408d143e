"""Countries by the names that people use."""

import pytest

import mortaudit
from mortaudit.sources import country_names, reference

NAMES = {
    "GBR": ["UK", "u.k.", "Britain", "the United Kingdom", "Royaume-Uni", "英国", "gb"],
    "KOR": ["South Korea", "Korea, Republic of", "Corea del Sur"],
    "TUR": ["Turkey", "turkiye", "Турция"],
    "CIV": ["Ivory Coast", "cote d'ivoire", "Côte d’Ivoire"],
    "ARE": ["UAE", "الإمارات العربية المتحدة"],
    "COD": ["DRC", "DR Congo", "Congo - Kinshasa"],
    "KNA": ["St Kitts and Nevis", "St. Kitts & Nevis"],
    "NER": ["Niger"],
}


@pytest.mark.parametrize("iso3", NAMES)
def test_everyday_names(iso3):
    assert {tuple(country_names.codes(name)) for name in NAMES[iso3]} == {(iso3,)}


def test_every_name_of_a_member_state_leads_back_to_it():
    for iso3 in reference.member_states().iso3:
        assert {country_names.code(name) for name in country_names.names()[iso3]} == {iso3}


def test_lists_and_regions():
    assert (
        country_names.codes("usa deu")
        == country_names.codes("United States, Germany")
        == ["USA", "DEU"]
    )
    assert len(country_names.codes("sear")) == 11
    assert country_names.code("n/a") is None


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Korea", "(KOR)"),
        ("Korea", "(PRK)"),
        ("Germny", "(DEU)"),
        ("Europe", "EUR"),
        ("Scotland", "(GBR)"),
    ],
)
def test_a_name_that_is_unclear_is_asked_about(cli, name, hint):
    run = cli("deaths", "--country", name)
    assert run.status == 2 and hint in run.err


def test_a_name_gives_what_its_code_does():
    by_name, by_code = (
        mortaudit.deaths("suicide", country=c, years=2021).table for c in ("Japan", "JPN")
    )
    assert by_name.equals(by_code) and by_name.deaths.tolist() == [20_299]
