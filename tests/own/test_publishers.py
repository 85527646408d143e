"""Publishers' files as their users download them, against the publishers' own figures."""

from contextlib import suppress
from functools import cache

import pandas as pd
import pytest

import mortaudit
from mortaudit.audit.quality import injuries
from mortaudit.core.check import Unanswered
from mortaudit.sources.own.layout import publishers

OVERDOSES = "X40-X44,X60-X64,X85,Y10-Y14"
GERMANY = {"country": "DEU"}
EXACT = [
    ("wonder_15_leading.txt", "suicide", "iso3", {}, {"USA": 838_850}),
    ("wonder_by_intent.txt", "X72-X74", "year", {}, {2020: 3_397}),
    ("wonder_by_month.csv", "I00-I99", "year", {}, {2021: 931_578}),
    ("wonder_by_month.csv", "I00-I99", "iso3", {}, {"USA": 5_461_219}),
    ("eurostat_hlth_cd_aro.csv.gz", "suicide", "year", GERMANY, {2019: 9_091}),
    ("statcan_external.csv.gz", "X60-X84", "sex", {"years": 2019}, {"male": 3_057, "female": 953}),
    ("ons_1960_icd7.csv.gz", "suicide", "year", {}, {1960: 5_112}),
    ("ons_1979_icd9.csv.gz", "suicide", "year", {}, {1979: 4_195, 1980: 4_321, 1981: 4_419}),
    ("ons_1979_icd9.csv.gz", "010-018", "year", {}, {1980: 605}),
    ("abs_by_state.csv.gz", "X60-X84", "iso3", {}, {"AUS": 3_305}),
    ("abs_by_state.csv.gz", "X60-X84", "region", {}, {"Queensland": 790}),
    ("destatis_23211.csv.gz", "suicide", "year", {}, {2024: 10_372}),
    ("destatis_23211.csv.gz", "all", "year", {}, {2024: 1_007_758}),
    ("nchs_leading_by_state.csv.gz", "suicide", "year", {}, {2016: 44_965}),
    ("nchs_leading_by_state.csv.gz", "all", "year", {}, {2016: 2_744_248}),
    ("tabnet_age_sex.csv", "all", "year", {}, {2019: 89_238}),
    ("tabnet_age_sex.csv", "all", "sex", {}, {"male": 47_236, "female": 41_989, "unknown": 13}),
    ("tabnet_age_sex.csv", "all", "age", {"ages": [0, 1]}, {"0": 1_429}),
    ("who_suicide_by_country.csv.gz", "suicide", "year", GERMANY, {2015: 10_088}),
    ("florida_pivot.xlsx", "suicide", "year", {}, {2006: 2_008}),
    ("florida_pivot.xlsx", "suicide", "iso3", {}, {"OWN": 30_772}),
]
AT_LEAST = [
    ("wonder_provisional_by_month.txt.gz", OVERDOSES, "year", {2018: 67_064, 2022: 107_814}),
    ("wonder_113_causes.txt.gz", "suicide", "sex", {"male": 660_297, "female": 178_553}),
    ("wonder_by_intent.txt", "suicide", "year", {2020: 3_397}),
]
FILES = sorted({name for name, *_ in EXACT + AT_LEAST})
SELECTED_CAUSES = [
    ("wonder_113_causes.txt.gz", "USA"),
    ("wonder_15_leading.txt", "USA"),
    ("nchs_leading_by_state.csv.gz", "USA"),
    ("destatis_23211.csv.gz", "DEU"),
    ("eurostat_hlth_cd_aro.csv.gz", "DEU"),
    ("tabnet_age_sex.csv", "BRA"),
    ("wonder_provisional_by_month.txt.gz", "USA"),
]
TRUE_FINDINGS = {
    # Chapters exceed a total of 2017 by 5. In 2008, 2,454 deaths of 11,905 are undetermined.
    "destatis_23211.csv.gz": {"totals", "undetermined_intent"},
    # Ages 30 to 64 all but vanish in 2018 and 2019, though the totals hold them.
    "eurostat_hlth_cd_aro.csv.gz": {"totals", "unknown_age"},
}


@pytest.fixture(scope="module")
def read(data):
    """A publisher's file, read once and with no option."""
    return cache(lambda name: mortaudit.read(data / "publishers" / name))


def table(source, cause, by, **options):
    return mortaudit.deaths(cause, by, source=source, **options).table.set_index(by)


@pytest.mark.parametrize(("name", "cause", "by", "options", "deaths"), EXACT)
def test_a_published_count(read, name, cause, by, options, deaths):
    assert table(read(name), cause, by, **options).deaths[list(deaths)].to_dict() == deaths


@pytest.mark.parametrize(("name", "cause", "by", "least"), AT_LEAST)
def test_a_count_that_hidden_rows_could_add_to(read, name, cause, by, least):
    rows = table(read(name), cause, by).loc[list(least)]
    assert rows.deaths_min.to_dict() == least
    assert rows.deaths.isna().all()


def test_leading_causes_leave_all_causes_unknown(read):
    assert table(read("wonder_15_leading.txt"), "all", "iso3").deaths_max.isna().all()


def test_a_provisional_year_names_its_months(read):
    rows = table(read("wonder_provisional_by_month.txt.gz"), OVERDOSES, "year")
    assert rows.months.dropna().to_dict() == {2024: "Jan–Jul"}


def test_eurostat_by_occurrence(data):
    file = data / "publishers" / "eurostat_hlth_cd_aro.csv.gz"
    assert table(file, "suicide", "year", where="resid=TOT_IN", **GERMANY).deaths[2019] == 9_104


def test_a_rate_is_on_the_files_own_population(read):
    row = table(read("who_suicide_by_country.csv.gz"), "suicide", "year", **GERMANY).loc[2015]
    assert row.rate == pytest.approx(12.91, abs=0.005)
    assert row.denominator.endswith("ages 5+")


@pytest.mark.parametrize("name", FILES)
def test_a_saved_layout_gives_the_same_counts(data, read, tmp_path, name):
    file, layout = data / "publishers" / name, tmp_path / "layout.toml"
    assert not mortaudit.inspect(file, out=layout).questions
    cause, by = next(case[1:3] for case in EXACT + AT_LEAST if case[0] == name)
    pd.testing.assert_frame_equal(
        table(file, cause, by, layout=layout), table(read(name), cause, by)
    )


def test_every_file_has_an_answer(data):
    assert sorted(file.name for file in (data / "publishers").iterdir()) == FILES


@pytest.mark.parametrize(("name", "country"), SELECTED_CAUSES)
@pytest.mark.parametrize("small_counts", [False, True])
def test_an_audit_of_selected_causes_raises_no_false_finding(read, name, country, small_counts):
    audit = mortaudit.quality(read(name), country=country, small_counts=small_counts)
    assert set(audit.checks_failed) == TRUE_FINDINGS.get(name, set())
    for unit in (unit for unit in audit.units if "all" not in unit.lacking):
        with suppress(Unanswered):
            assert injuries.hidden_suicides(unit).figures["most"] <= unit.count("all").high


WHO_PORTAL = """Indicator Code: CG1570
Indicator Name: Self-inflicted injuries

Region Code,Country Code,Country Name,Year,Sex,Age group code,Age Group,Number,Death rate
EU,ISL,Iceland,2020,All,Age_all,[All],47.00000000,12.8
EU,ISL,Iceland,2020,Male,Age_all,[All],32.00000000,17.1
EU,ISL,Iceland,2020,Female,Age_all,[All],15.00000000,8.4
"""
NOMIS = """"Mortality statistics - underlying cause, sex and age"
"ONS Crown Copyright Reserved"
{blocks}"""
NOMIS_BLOCK = """
"Area Type  :","countries"
"Area Name  :","England and Wales"
"Gender     :","{}"
"Age        :","total (all ages)"
"measure    :","Deaths"

"cause of death","2020"

"A00-R99,U00-Y89 All causes, all ages",900
"X60-X84 Intentional self-harm",{}
"""
INVENTED = {
    "anacod3": (
        "country_area,iso3_code,year4,data_type,icd_code,sex_code,total_num,age_00,age_45\n"
        "Malta,MLT,2020,Mortality,X70,1,12,,12\nMalta,MLT,2020,Mortality,X70,2,3,1,2\n"
        "Malta,MLT,2020,Mortality,I219,2,900,,900\nMalta,MLT,2020,Population,,1,9000,5000,4000\n",
        "sex",
        {"male": 12, "female": 3},
    ),
    "argentina-deis": (
        "PROVRES,SEXO,CAUSA,MAT,GRUPEDAD,CUENTA\n02,1,X70,,05_20 a 24,7\n"
        "02,2,I21,,17_80 y más,30\n14,1,I21,,17_80 y más,50\n"
        "14,2,X70,,05_20 a 24,2\n14,2,X70,M,05_20 a 24,1\n14,2,I21,,17_80 y más,40\n",
        "region",
        {"Buenos Aires City": 7, "Córdoba": 3},
    ),
    "brazil-sim": (
        "TIPOBITO;DTOBITO;IDADE;SEXO;CODMUNRES;CAUSABAS\n2;01032020;427;1;355030;X700\n"
        "2;05112020;444;2;330455;X680\n2;09122020;471;1;355030;I219\n1;02012020;;1;355030;P95\n",
        "region",
        {"Rio de Janeiro": 1, "São Paulo": 1},
    ),
    "brazil-tabnet-external": (
        " Óbitos por Causas Externas - Brasil\nÓbitos p/Residênc por Grande Grupo CID10 e Sexo\n"
        'Período:2020\n"Grande Grupo CID10";"Masc";"Fem";"Total"\n'
        '"V01-V99 Acidentes de transporte";200;50;250\n'
        '"X60-X84 Lesões autoprovocadas voluntariamente";80;20;100\n"Total";280;70;350\n',
        "sex",
        {"male": 80, "female": 20},
    ),
    "chile-deis": (
        "ANO_DEF;GLOSA_SEXO;EDAD_TIPO;EDAD_CANT;GLOSA_REG_RES;DIAG1;DIAG2\n"
        "2020;Hombre;1;34;De Atacama;T71X;X700\n2020;Mujer;3;20;De Atacama;P220;\n"
        "2020;Mujer;1;52;Del Maule;T509;X640\n2020;Hombre;1;25;Del Maule;T07X;V892\n",
        "region",
        {"De Atacama": 1, "Del Maule": 1},
    ),
    "codedit": (
        "FreeId,Sex,Age Value,Age Type,Code,Death Date\n1,1,44,Y,X70,2020\n2,2,20,D,P220,2020\n"
        "3,1,19,Y,X68,2020\n4,2,80,Y,I219,2020\n",
        "sex",
        {"male": 2, "female": 0},
    ),
    "colombia-dane": (
        "ANO,MES,CODPTORE,SEXO,GRU_ED1,TIPO_DEFUN,C_BAS1\n2020,01,05,1,12,2,X700\n"
        "2020,06,05,2,11,2,X680\n2020,12,11,1,26,2,I219\n",
        "region",
        {"Antioquia": 2, "Bogotá, D.C.": 0},
    ),
    "eurostat-tsv": (
        "freq,unit,sex,age,icd10,resid,geo\\TIME_PERIOD\t2019 \t2020 \n"
        "A,NR,T,TOTAL,X60-X84_Y870,TOT_IN,MT\t25 \t21 p\n"
        "A,NR,T,TOTAL,X60-X84_Y870,TOT_RESID,MT\t23 \t20 p\n",
        "year",
        {2019: 23, 2020: 20},
    ),
    "ihme": (
        "measure,location,sex,age,cause,metric,year,val,upper,lower\n"
        "Deaths,Malta,Male,All ages,Self-harm,Number,2020,20.5,25.1,16.2\n"
        "Deaths,Malta,Female,All ages,Self-harm,Number,2020,4.25,6.3,3.1\n"
        "Deaths,Malta,Male,All ages,Self-harm,Rate,2020,9.3,11.4,7.4\n"
        "Incidence,Malta,Male,All ages,Self-harm,Number,2020,120.5,150.2,99.1\n",
        "sex",
        {"male": 20.5, "female": 4.25},
    ),
    "mexico-inegi": (
        "ent_resid,causa_def,sexo,edad,anio_ocur,anio_regis\n14,X700,1,4025,2019,2020\n"
        "14,X680,2,4017,2020,2020\n09,P220,1,2003,2020,2020\n09,I219,2,4998,2020,2020\n",
        "region",
        {"Ciudad de México": 0, "Jalisco": 2},
    ),
    "ons-nomis": (
        NOMIS.format(blocks=NOMIS_BLOCK.format("Male", 30) + NOMIS_BLOCK.format("Female", 11)),
        "sex",
        {"male": 30, "female": 11},
    ),
    "who-portal": (WHO_PORTAL, "sex", {"male": 32, "female": 15}),
}
"""For each layout with no real file above, an invented one and its suicides."""


@pytest.mark.parametrize("name", INVENTED)
def test_a_layout_is_recognised_and_read(tmp_path, name):
    text, by, suicides = INVENTED[name]
    (file := tmp_path / "deaths_2020.csv").write_text(text, encoding="utf-8")
    assert f"the layout of {publishers()[name].title}" in mortaudit.inspect(file).about
    for layout in (None, name):
        assert table(file, "suicide", by, layout=layout).deaths.to_dict() == suicides


def test_every_layout_is_tried():
    real = {"brazil-tabnet", "destatis", "eurostat", "nchs-leading-causes", "ons", "statcan"}
    assert {*INVENTED, *real, "wonder"} == set(publishers())
