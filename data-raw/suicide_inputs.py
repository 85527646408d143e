"""Bundle what the estimate of suicide methods needs beside WHO's deaths."""

import pandas as pd

import bundle
from mortaudit.core.paths import DATA
from mortaudit.sources import reference

SERIES = {
    "agriculture": "covariates/agriculture_employment.csv",
    "urban": "covariates/urban_share.csv",
    "gdp": "covariates/gdp_per_capita.csv",
}
PESTICIDES = "covariates/pesticide_use.csv"
FIREARMS = "covariates/civilian_firearms_2017.xlsx"
PLACES = "covariates/gapminder_countries.csv"
RATES = "estimates/who_suicide_rates_2000_2019.csv"
MEW = "estimates/mew_2017_pesticide_by_region.csv"
YEARS = range(1960, 2024)
FIREARMS_YEAR = 2017


def by_year(series):
    """A row for each Member State and a column for each year, empty where there is no figure."""
    series = series.set_axis(["iso3", "year", "value"], axis=1).dropna()
    wide = series.assign(iso3=series.iso3.str.upper()).pivot(
        index="iso3", columns="year", values="value"
    )
    return wide.reindex(index=reference.member_states().iso3, columns=YEARS)


def pesticide_use(folder):
    """A zero is a missing figure, and a series that dwindles to zeros is not believed at all."""
    given = by_year(pd.read_csv(folder / PESTICIDES).iloc[:, 1:])
    dwindled = given.ffill(axis=1).iloc[:, -1] == 0
    given = given.where(given > 0).mask(dwindled, axis=0)
    # Sales swing from year to year, and what is at hand does not.
    return given.T.rolling(5, min_periods=1, center=True).mean().T.where(given.notna())


def firearms(folder):
    survey = pd.read_excel(folder / FIREARMS, header=None, engine="calamine")
    survey = survey[survey[0].str.fullmatch("[A-Z]{3}", na=False)].set_index(0)
    people, held = (pd.to_numeric(survey[column], errors="coerce") for column in (5, 7))
    rate = pd.to_numeric(survey[8], errors="coerce").fillna(100 * held / people)
    # The survey lists the United Kingdom by its parts.
    parts = survey[1].isin(["England and Wales", "Northern Ireland", "Scotland"])
    rate["GBR"] = 100 * held[parts].sum() / people[parts].sum()
    return by_year(pd.DataFrame({"iso3": rate.index, "year": FIREARMS_YEAR, "value": rate}))


def covariates(folder):
    """A missing year takes the last figure, or else the first; a state with none, its peers'."""
    given = {name: by_year(pd.read_csv(folder / path)) for name, path in SERIES.items()}
    given |= {name: given[name] / 100 for name in ("agriculture", "urban")}
    given |= {"firearms": firearms(folder), "pesticide_use": pesticide_use(folder)}
    states, columns = reference.member_states().set_index("iso3"), {}
    for name, wide in given.items():
        filled = wide.ffill(axis=1).bfill(axis=1)
        for peers in (["subregion", "income"], ["income"]):
            filled = filled.fillna(filled.groupby([states[p] for p in peers]).transform("median"))
        assert filled.notna().all(axis=None), name
        source = (wide.notna() * wide.columns).where(wide.notna()).ffill(axis=1).bfill(axis=1)
        columns[name] = filled.stack().map(lambda value: float(f"{value:.4g}"))
        columns[f"{name}_from"] = source.stack()
    return pd.DataFrame(columns).rename_axis(["iso3", "year"]).reset_index()


def places(folder):
    table = pd.read_csv(folder / PLACES).dropna(subset="iso3166_1_alpha3")
    table = table.set_index("iso3166_1_alpha3").loc[reference.member_states().iso3]
    table["religion"] = table.main_religion_2008.fillna("not classified")
    return table[["latitude", "longitude", "religion"]].round(4).rename_axis("iso3").reset_index()


def relative_intervals(folder):
    rates = pd.read_csv(folder / RATES).query(
        "DIM_TIME == 2019 and DIM_SEX == 'TOTAL' and DIM_AGE == 'TOTAL' and RATE_PER_100000_N > 0"
    )
    rates = reference.member_states().merge(rates, left_on="m49", right_on="DIM_GEO_CODE_M49")
    ends = {"lower": rates.RATE_PER_100000_NL, "upper": rates.RATE_PER_100000_NU}
    ratios = pd.DataFrame(ends).div(rates.RATE_PER_100000_N, axis=0).round(3)
    return ratios.set_index(rates.iso3).reset_index()


def published(folder):
    mew = pd.read_csv(folder / MEW).set_axis(["area", "year", "percent", "deaths"], axis=1)
    # Its regions hold only their low- and middle-income countries, so only two areas compare.
    mew = mew.set_index("area").percent[["World", "High-income"]] / 100
    transcribed = pd.DataFrame({"area": ["world", "High income"], "share": mew.to_numpy()}).assign(
        source="Mew et al. 2017", years="2010–2014", status="secondary"
    )
    typed = pd.read_csv(bundle.HERE / "evidence/pesticide_estimates.csv")
    return pd.concat([transcribed, typed])[typed.columns]


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    inputs = [*SERIES.values(), PESTICIDES, FIREARMS]
    about = "Covariates of each Member State by year, each with the year that it is from"
    bundle.write("suicide/covariates.parquet", covariates(folder), folder, inputs, about)
    about = "Where each Member State is, and its main religion"
    bundle.write("suicide/places.csv", places(folder), folder, [PLACES], about)
    about = "The ends of WHO's interval for each state's suicide rate in 2019, over the rate"
    bundle.write("suicide/intervals.csv", relative_intervals(folder), folder, [RATES], about)
    about = "Published shares of suicides by pesticide: for comparison, never fitted"
    bundle.write("suicide/published.csv", published(folder), folder, [MEW], about)
    studies = pd.read_csv(bundle.HERE / "evidence/method_studies.csv", dtype=str)
    studies.drop(columns=["seen_at", "note"]).to_csv(
        DATA / "suicide/studies.csv", index=False, lineterminator="\n"
    )
