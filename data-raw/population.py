"""Bundle the UN's totals and age structures, standard populations and a life table.

Run it after areas.py.
"""

import pandas as pd

import bundle
from mortaudit.sources.reference import bundled

AGES = "population/wpp2024_age_sex_every_fifth_year.csv.gz"
EVENTS = "population/wpp2024_births_deaths.csv.gz"
STANDARD = "reference/who_standard_population.csv"
OTHERS = "demography/standard_populations.csv"
LIFE_TABLES = "demography/reference_life_tables.csv"
NAMES = {
    "ESP 2013": "esp2013",
    "European (Scandinavian 1960) Std Million": "esp1976",
    "2000 U.S. Std Population": "us2000",
    "World (Segi 1960) Std Million": "segi",
}


def read(path):
    codes = bundled("areas.csv").select("iso3", country_code="m49").drop_nulls().to_pandas()
    return codes.merge(pd.read_csv(path))


def first_age(bands):
    return bands.str.extract(r"(\d+)")[0].astype(int).clip(upper=95)


def totals(folder):
    events = read(folder / EVENTS)
    # Crude rates are per thousand at mid-year. Births and deaths together lose least to rounding.
    population = 1e6 * (events.births + events.deaths) / (events.cbr + events.cdr)
    events = events.assign(population=population, deaths=1e3 * events.deaths)
    kept = events[["iso3", "year", "population", "deaths"]].round()
    return kept.astype({"year": "int32", "population": "int64", "deaths": "int32"})


def structure(folder):
    people = read(folder / AGES).rename(columns={"popM": "male", "popF": "female"})
    people = people.assign(age=first_age(people.age)).melt(
        ["iso3", "year", "age"], ["male", "female"], var_name="sex"
    )
    everyone = people.groupby(["iso3", "year"]).value.transform("sum")
    people["value"] *= 1e6 / everyone
    wide = people.pivot_table("value", ["iso3", "sex", "year"], "age", "sum").round()
    return wide.astype("int32").add_prefix("age_").reset_index().astype({"year": "int32"})


def standards(folder):
    printed = pd.read_csv(folder / STANDARD)
    who = {"standard": "who", "age": first_age(printed.age_group), "weight": printed.weight_percent}
    others = pd.read_csv(folder / OTHERS).set_axis(["standard", "age", "weight"], axis=1)
    rows = pd.concat(
        [pd.DataFrame(who), others.assign(standard=others.standard.map(NAMES))]
    ).dropna()
    rows["weight"] /= rows.groupby("standard").weight.transform("sum")
    return rows.sort_values(["standard", "age"])


def life_table(folder):
    rows = pd.read_csv(folder / LIFE_TABLES).query("table == 'GBD 2021'")
    return rows[["age", "life_expectancy"]].round(3)


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    about = "Mid-year population, from births, deaths and their crude rates; and deaths"
    bundle.write("un_totals.parquet", totals(folder), folder, [EVENTS], about)
    about = "People by sex and age, per million of the population, every fifth year"
    bundle.write("un_structure.parquet", structure(folder), folder, [AGES], about)
    about = "Standard populations, each scaled to sum to 1"
    bundle.write("standard_populations.csv", standards(folder), folder, [STANDARD, OTHERS], about)
    about = "The years that remain at each age in GBD 2021's reference life table"
    bundle.write("reference_life_table.csv", life_table(folder), folder, [LIFE_TABLES], about)
