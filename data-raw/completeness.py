"""Bundle Adair and Lopez's second model, and the UN's mortality under five that it needs."""

import pandas as pd

import bundle
from mortaudit.audit.quality.adair_lopez import FIRST_YEAR
from mortaudit.sources import reference

TERMS = {
    "RegCDRSquared": "rate_squared",
    "RegCDR": "rate",
    "pct65+": "old",
    "ln(5q0)": "log_under_five",
    "Year": "year",
    "Constant": "constant",
}
CODES = {
    "Brunei": "BRN",
    "Cape Verde": "CPV",
    "Czech Republic": "CZE",
    "Macedonia": "MKD",
    "Moldova": "MDA",
    "Palestine": "PSE",
    "Russia": "RUS",
    "Syria": "SYR",
    "Taiwan": "TWN",
    "The Bahamas": "BHS",
    "Turkey": "TUR",
}


def iso3(names):
    """The code of each of the paper's countries."""
    known = {name: code for code, name in reference.area_names().items()} | CODES
    plain = {name.replace(" ", "").casefold(): code for name, code in known.items()}
    return [plain[name.replace(" ", "").casefold()] for name in names]


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    files = [f"demography/adair_lopez_{name}.csv" for name in ("coefficients", "random_effects")]
    terms, effects = (pd.read_csv(folder / file, index_col=0).model2_both for file in files)
    model = pd.concat([terms[list(TERMS)].rename(TERMS), effects.set_axis(iso3(effects.index))])
    table = model.rename_axis("term").reset_index(name="value")
    bundle.write(
        "quality/adair_lopez.csv", table, folder, files, "Coefficients, and country effects"
    )

    file = "demography/under5_mortality.csv"
    rates = pd.read_csv(folder / file).query(f"year >= {FIRST_YEAR}").sort_values(["iso3", "year"])
    rates = rates.assign(under_five=rates.pop("under5_per_1000").round(1))
    bundle.write("quality/under_five.parquet", rates, folder, [file], "Deaths per 1,000 births")
