"""Bundle the tables of the medical-error analysis."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import bundle
from mortaudit.core.paths import DATA

SURVEY = "medical-error/NHDS10.PU.txt.bz2"
CAUSES = "medical-error/nchs_leading_causes_us_1999_2017.csv"
PLACES = "medical-error/wonder_deaths_by_place_2018_2024.csv"
EVIDENCE = {"death_reviews.csv": "death_reviews.csv", "medical_error_figures.csv": "figures.csv"}
CLAIM_YEAR = 2013
LAST_YEAR_BEFORE_COVID = 2019

AGES = {0: "under 1", 1: "1-17", 18: "18-44", 45: "45-64", 65: "65-74", 75: "75-84", 85: "85+"}
PAYERS = {2: "Medicare", 3: "Medicaid", 5: "private", 6: "private", 7: "private"}


def hospital_stays(path: Path) -> pd.DataFrame:
    """Weighted stays and deaths by age, payer and type of stay. Newborns are not admissions."""
    lines = pd.read_csv(path, header=None, sep="\t", dtype=str)[0]

    def field(first: int, last: int) -> pd.Series:
        return lines.str[first - 1 : last].astype(int)

    years = field(5, 6).where(field(4, 4) == 1, 0)
    delivery = lines.str[27:102].str.match(r"(?:.{5})*V27")
    weight = field(21, 25)
    deaths = weight.where(field(12, 12) == 6, 0)
    records = pd.DataFrame(
        {
            "age": pd.cut(years, [*AGES, np.inf], right=False, labels=list(AGES.values())),
            "payer": field(135, 136).map(PAYERS).fillna("other"),
            "stay_type": np.where(delivery, "delivery", "other"),
            "size": weight,
            "deaths": deaths,
            # The survey has no design variables, so the weights alone give a count's variance.
            "deaths_variance": deaths**2,
        }
    )[field(3, 3) != 1]
    return records.groupby(["age", "payer", "stay_type"], observed=True, as_index=False).sum()


def main() -> None:
    folder = bundle.input_folder(__doc__)
    stays = hospital_stays(folder / SURVEY)
    about = "US hospital stays and deaths in 2010, without newborns, by age, payer and type of stay"
    bundle.write("claims/us-hospital-stays-2010.csv", stays, folder, [SURVEY], about)

    causes = pd.read_csv(folder / CAUSES).query("year == @CLAIM_YEAR and cause != 'All causes'")
    causes["cause"] = causes["cause_113"].str.replace(r" \([^()]*\)$", "", regex=True)
    leading = causes.nlargest(10, "deaths")[["year", "cause", "deaths"]]
    about = "The ten leading underlying causes of death in the USA"
    bundle.write("medical_error/leading_causes.csv", leading, folder, [CAUSES], about)

    places = pd.read_csv(folder / PLACES).query("year == @LAST_YEAR_BEFORE_COVID")
    inpatient = places[places["place"] == "Medical Facility - Inpatient"]
    totals = inpatient.groupby("year", as_index=False)["deaths"].sum()
    about = "US death certificates that give an inpatient bed as the place of death"
    bundle.write("medical_error/inpatient_deaths.csv", totals, folder, [PLACES], about)

    for name, bundled in EVIDENCE.items():
        typed = bundle.HERE / "evidence" / name
        if not pd.read_csv(typed)["status"].isin(["primary", "secondary", "computed"]).all():
            raise SystemExit(f"{name} has an unverified row, which may not drive an estimate.")
        shutil.copyfile(typed, DATA / "medical_error" / bundled)


if __name__ == "__main__":
    main()
