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
LAST_YEAR = 2023


def recent(series):
    """Each country's mean over its last five years with a figure."""
    series = series.set_axis(["iso3", "year", "value"], axis=1).dropna()
    held = series[series.year <= LAST_YEAR].sort_values("year")
    last = held.groupby("iso3").tail(5)
    return last.groupby(last.iso3.str.upper()).value.mean()


def covariates(folder):
    table = reference.member_states().set_index("iso3")
    for name, path in SERIES.items():
        table[name] = recent(pd.read_csv(folder / path))
    table[["agriculture", "urban"]] /= 100
    table["pesticide_use"] = recent(pd.read_csv(folder / PESTICIDES).iloc[:, 1:])
    survey = pd.read_excel(folder / FIREARMS, header=None, engine="calamine")
    survey = survey[survey[0].str.fullmatch("[A-Z]{3}", na=False)].set_index(0)
    people, held = (pd.to_numeric(survey[column], errors="coerce") for column in (5, 7))
    table["firearms"] = pd.to_numeric(survey[8], errors="coerce").fillna(100 * held / people)
    # The survey lists the United Kingdom by its parts.
    parts = survey[1].isin(["England and Wales", "Northern Ireland", "Scotland"])
    if parts.any():
        table.loc["GBR", "firearms"] = 100 * held[parts].sum() / people[parts].sum()

    numeric = [*SERIES, "pesticide_use", "firearms"]
    table["imputed"] = [" ".join(row.index[row]) for _, row in table[numeric].isna().iterrows()]
    for peers in (["subregion", "income"], ["income"]):
        table[numeric] = table[numeric].fillna(table.groupby(peers)[numeric].transform("median"))

    places = pd.read_csv(folder / PLACES).dropna(subset="iso3166_1_alpha3")
    places = places.set_index("iso3166_1_alpha3")
    table[["latitude", "longitude"]] = places[["latitude", "longitude"]]
    table["religion"] = places.main_religion_2008
    table["religion"] = table.religion.fillna("not classified")
    kept = table[[*numeric, "latitude", "longitude", "religion", "imputed"]]
    assert kept.notna().all(axis=None), kept[kept.isna().any(axis=1)]
    return kept.round(4).reset_index()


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
    inputs = [*SERIES.values(), PESTICIDES, FIREARMS, PLACES]
    about = "Covariates of each Member State; a missing one is the median of its peers"
    bundle.write("suicide/covariates.csv", covariates(folder), folder, inputs, about)
    about = "The ends of WHO's interval for each state's suicide rate in 2019, over the rate"
    bundle.write("suicide/intervals.csv", relative_intervals(folder), folder, [RATES], about)
    about = "Published shares of suicides by pesticide: for comparison, never fitted"
    bundle.write("suicide/published.csv", published(folder), folder, [MEW], about)
    studies = pd.read_csv(bundle.HERE / "evidence/method_studies.csv", dtype=str)
    studies.drop(columns=["seen_at", "note"]).to_csv(
        DATA / "suicide/studies.csv", index=False, lineterminator="\n"
    )
