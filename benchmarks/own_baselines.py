"""What an analyst would write to audit a file of death records. Needs only pandas."""

import re
import tomllib

import pandas as pd

from who_baselines import DATA

AGES = [0, 5, 15, 25, 35, 45, 55, 65, 75, 200]
SHARES = {
    "unknown_age": lambda rows, code: rows.age.isna(),
    "unknown_sex": lambda rows, code: ~rows.sex.isin(["male", "female"]),
    "duplicates": lambda rows, code: rows.duplicated(["year", "region", "id"]),
    "invalid_codes": lambda rows, code: ~rows.cause.str.fullmatch(r"[A-Z][0-9]{2,3}"),
    "impossible_sex": lambda rows, code: (
        ((rows.sex == "male") & (code.between("C51", "C58") | code.between("O00", "O99")))
        | ((rows.sex == "female") & code.between("C60", "C63"))
    ),
    "impossible_age": lambda rows, code: (
        (code.between("O00", "O99") & ~rows.age.between(10, 54))
        | (code.between("X60", "X84") & (rows.age < 5))
    ),
    "not_underlying": lambda rows, code: code.between("S00", "T98") | code.between("Z00", "Z99"),
    "ill_defined": lambda rows, code: code.between("R00", "R99"),
    "ill_defined_wide": lambda rows, code: on_wide_list(rows, code),
}


def read(path):
    rows = pd.read_csv(path)
    rows["cause"] = rows.cause.str.upper().str.replace(".", "")
    return rows, rows.cause.str[:3]


def on_wide_list(rows, code):
    entry = tomllib.loads((DATA / "code_sets.toml").read_text())["ill_defined_wide"]
    codes = ["Y872"]
    for item in re.split(r",\s*", entry["icd10"].replace(".", "")):
        first, last = item.split("-")[0], item.split("-")[-1]
        numbers = range(int(first[1:]), int(last[1:]) + 1)
        codes += [f"{first[0]}{n:0{len(first) - 1}}" for n in numbers]
    return code.isin(codes) | rows.cause.isin(codes)


def audit(path):
    """Fourteen of the checks' figures by year, and the deaths by age and sex that others need."""
    rows, code = read(path)
    shares = pd.DataFrame({name: test(rows, code) for name, test in SHARES.items()})
    kinds = {
        "suicide": code.between("X60", "X84"),
        "undetermined": code.between("Y10", "Y34"),
        "no_method": code == "X84",
        "accident": code == "X59",
        "event": code == "Y34",
        "injury": code.between("V01", "Y89"),
    }
    counts = pd.DataFrame(kinds).groupby(rows.year).sum()
    doubtful = counts.undetermined + counts.accident
    figures = shares.groupby(rows.year).mean()
    return figures.assign(
        undetermined_intent=counts.undetermined / (counts.undetermined + counts.suicide),
        unspecified_method=counts.no_method / counts.suicide,
        unspecified_mechanism=(counts.accident + counts.event) / counts.injury,
        one_external_code=counts[["accident", "event"]].max(axis=1) / counts.injury,
        hidden_suicides=doubtful / (doubtful + counts.suicide),
    ), rows.groupby(["year", "sex", pd.cut(rows.age, AGES, right=False)]).size()


def suicides(path):
    """Suicides by region, year and sex."""
    return count_suicides(*read(path))


def count_suicides(rows, code):
    return code.between("X60", "X84").groupby([rows.region, rows.year, rows.sex]).sum()
