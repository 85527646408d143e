"""Bundle the areas, WHO's codes for them, and WHO's estimated suicides."""

import pandas as pd

import bundle

GHO = "reference/gho_countries.csv"
GAPMINDER = "covariates/gapminder_countries.csv"
LOCATIONS = "population/wpp2024_locations.txt"
INCOME = "reference/worldbank_income_groups_2022.xlsx"
CODES = "who-2025-02/mort_country_codes.zip"
ESTIMATES = "estimates/who_suicide_2021.csv"

# Areas of the mortality files to which WHO's own table gives no code.
UNLINKED = {"1303": "MYT", "1460": "SSD", "1465": "SDN", "3283": "PSE"}
UK_PARTS = {"4310": "England and Wales", "4320": "Northern Ireland", "4330": "Scotland"}
TAIWAN = {"XX1": "TWN"}
# A sum over areas must not hold both a former state and its successors.
PARTS = {
    "DEU": "XX6 XX7 XX8",
    "XX7": "XX8",
    "XX5": "CZE SVK",
    "XX9": "ARM AZE BLR EST GEO KAZ KGZ LTU LVA MDA RUS TJK TKM UKR UZB",
    "X13": "BIH HRV MKD MNE SCG SRB SVN",
    "SCG": "MNE SRB",
}
SHORT_NAMES = {
    "BOL": "Bolivia",
    "CIV": "Côte d'Ivoire",
    "FSM": "Micronesia",
    "GBR": "United Kingdom",
    "IRN": "Iran",
    "NLD": "Netherlands",
    "TUR": "Türkiye",
    "USA": "United States",
    "VEN": "Venezuela",
}


def areas(folder):
    gho = pd.read_csv(folder / GHO, dtype=str).rename(columns={"DimensionMemberCode": "iso3"})
    gho["iso3"] = gho.iso3.replace(TAIWAN)
    codes = pd.read_csv(folder / CODES, dtype=str).rename(columns={"country": "who_code"})
    linked = dict(gho.dropna(subset="MORT")[["MORT", "iso3"]].to_numpy())
    codes["iso3"] = codes.who_code.map(linked | UNLINKED | dict.fromkeys(UK_PARTS, "GBR"))
    codes["region"] = codes.who_code.map(UK_PARTS)
    codes.loc[len(codes)] = {"who_code": gho.MORT[gho.iso3 == "TLS"].item(), "iso3": "TLS"}

    gho["member"] = gho.WHOLEGALSTATUS == "M"
    table = gho[gho.member | gho.iso3.isin(codes.iso3)].drop_duplicates("iso3").set_index("iso3")
    own_names = codes[codes.region.isna()].drop_duplicates("iso3").set_index("iso3").name
    table["name"] = table.DisplayString.where(table.member, own_names)
    table.loc[list(SHORT_NAMES), "name"] = list(SHORT_NAMES.values())
    numeric = pd.read_csv(folder / GAPMINDER).dropna(subset="iso3166_1_alpha3")
    table["m49"] = numeric.set_index("iso3166_1_alpha3").iso3166_1_numeric.astype("Int64")
    places = pd.read_csv(folder / LOCATIONS, sep="\t").groupby("country_code").first()
    table["subregion"] = table.m49.map(places.reg_name.fillna(places.area_name))
    income = pd.read_excel(folder / INCOME, engine="calamine").dropna(subset="Code")
    table["income"] = income.set_index("Code")["Income group"]
    table["income"] = table.income.fillna("Not classified")
    table["region"] = table.WHO_REGION_CODE
    table["within"] = [
        " ".join(whole for whole, parts in PARTS.items() if iso3 in parts.split())
        for iso3 in table.index
    ]
    columns = ["name", "member", "region", "subregion", "income", "m49", "within"]
    official = pd.concat([table.DisplayString, table.name]).drop_duplicates()
    return table[columns].sort_index().reset_index(), codes.drop(columns="name"), official


def estimates(folder, names):
    given = pd.read_csv(folder / ESTIMATES)
    return pd.DataFrame(
        {
            "iso3": [names.index[names == name].item() for name in given.country],
            "sex": given.sex.map({"Both sexes": "all", "Males": "male", "Females": "female"}),
            "suicides": given.number_suicides_2021,
            "grade": given.data_quality.str.lower(),
        }
    ).sort_values(["iso3", "sex"])


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    table, codes, names = areas(folder)
    inputs = [GHO, GAPMINDER, LOCATIONS, INCOME, CODES]
    bundle.write("areas.csv", table, folder, inputs, "Member States and other areas")
    bundle.write("who_codes.csv", codes, folder, [GHO, CODES], "The area of each WHO country code")
    about = "WHO's estimated suicides in 2021, with its grade for the data behind them"
    bundle.write("estimated_suicides.csv", estimates(folder, names), folder, [ESTIMATES], about)
