"""What an analyst would write to audit a file of death records. Needs only pandas."""

import pandas as pd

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
}


def read(path):
    rows = pd.read_csv(path)
    rows["cause"] = rows.cause.str.upper().str.replace(".", "")
    return rows, rows.cause.str[:3]


def audit(path):
    """Eleven of the checks' figures, by year."""
    rows, code = read(path)
    shares = pd.DataFrame({name: test(rows, code) for name, test in SHARES.items()})
    kinds = {
        "suicide": code.between("X60", "X84"),
        "undetermined": code.between("Y10", "Y34"),
        "no_method": code == "X84",
        "vague": code.isin(["X59", "Y34"]),
        "injury": code.between("V01", "Y89"),
    }
    counts = pd.DataFrame(kinds).groupby(rows.year).sum()
    return (
        shares.groupby(rows.year)
        .mean()
        .assign(
            undetermined_intent=counts.undetermined / (counts.undetermined + counts.suicide),
            unspecified_method=counts.no_method / counts.suicide,
            unspecified_mechanism=counts.vague / counts.injury,
        )
    )


def suicides(path):
    """Suicides by region, year and sex."""
    rows, code = read(path)
    return code.between("X60", "X84").groupby([rows.region, rows.year, rows.sex]).sum()
