"""What an analyst would write to get the same answers from WHO's zips. Needs only pandas."""

from pathlib import Path
from urllib.request import Request, urlopen

import pandas as pd

DATA = Path(__file__).resolve().parents[1] / "analysis" / "mortaudit" / "data"
TEXT = dict.fromkeys(["Admin1", "SubDiv", "List", "Cause", "Frmat", "IM_Frmat"], str)
NEEDED = ["Country", "Admin1", "SubDiv", "Year", "List", "Cause", "Sex", "Deaths1"]
CONDENSED = {"07A": "A148", "08A": "A147", "09B": "B54"}


def read(folder, columns=None):
    files = sorted(Path(folder).glob("morticd*.zip"))
    return pd.concat([pd.read_csv(file, dtype=TEXT, usecols=columns) for file in files])


def national(folder):
    rows = read(folder, NEEDED)
    rows = rows[rows.Admin1.isna() & rows.SubDiv.isna()]
    codes = pd.read_csv(DATA / "who_codes.csv").set_index("who_code").iso3
    return rows.assign(iso3=rows.Country.map(codes), year=rows.Year, code=rows.Cause.str[:3])


def is_suicide(rows):
    detailed = rows.code.between("X60", "X84") | (rows.Cause == "Y870")
    return ((rows.List == "104") & detailed) | (rows.Cause == rows.List.map(CONDENSED))


def suicides(folder):
    """Suicides by country, year and sex."""
    rows = national(folder)
    return (rows.Deaths1 * is_suicide(rows)).groupby([rows.iso3, rows.year, rows.Sex]).sum()


def usable(folder, first, last):
    """The states with a usable year, under the default thresholds."""
    rows = national(folder)
    rows = rows[rows.year.between(first, last) & (rows.List == "104")]
    kinds = {
        "suicides": is_suicide(rows),
        "unspecified": (rows.code == "X84") | (rows.Cause == "Y870"),
        "undetermined": rows.code.between("Y10", "Y34") | (rows.Cause == "Y872"),
        "lumped": rows.Cause.isin(["Y34", "Y349"]),
        "external": rows.code.between("V01", "Y89"),
    }
    years = pd.DataFrame(kinds).mul(rows.Deaths1, axis=0).groupby([rows.iso3, rows.year]).sum()
    people = pd.read_parquet(DATA / "un_totals.parquet").set_index(["iso3", "year"]).population
    estimates = pd.read_csv(DATA / "estimated_suicides.csv").query("sex == 'all'").set_index("iso3")
    expected = people.mul(estimates.suicides / people.xs(2021, level="year"), level="iso3")
    passing = (
        (years.suicides > 0)
        & ~(years.suicides < 0.5 * expected.reindex(years.index))
        & (years.unspecified <= 0.2 * years.suicides)
        & (years.undetermined <= years.suicides)
        & (years.lumped < 0.8 * years.external)
    )
    return sorted(set(years[passing].index.get_level_values("iso3")))


def download(url, folder, *names):
    """Download the zips, and read them."""
    for name in names:
        request = Request(url + name, headers={"User-Agent": "analyst"})
        Path(folder, name).write_bytes(urlopen(request).read())
    return read(folder)


def revised(old, new):
    """The country-years whose deaths or suicides differ between two releases."""

    def totals(folder):
        rows = national(folder)
        counts = rows.assign(suicides=rows.Deaths1 * is_suicide(rows))
        return counts.groupby(["iso3", "year"])[["Deaths1", "suicides"]].sum()

    return totals(old).sub(totals(new), fill_value=0).query("Deaths1 != 0 or suicides != 0")
