"""How far recorded and corrected causes lie from WHO's and GBD's own. Nothing is tuned to these.

./run python benchmarks/causes_comparison.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

import mortaudit
from mortaudit.sources import store

GBD_CAUSES = {
    "Ischemic heart disease": "Ischaemic heart disease",
    "Chronic obstructive pulmonary disease": "Chronic obstructive pulmonary disease",
    "Tracheal, bronchus, and lung cancer": "Trachea, bronchus, lung cancers",
    "Colon and rectum cancer": "Colon and rectum cancers",
    "Prostate cancer": "Prostate cancer",
}


def against_who(folder):
    """Half the summed absolute difference of the 132 causes' shares, in each country."""
    listed = pd.read_csv(folder / "causes/ghe2021_causes.csv", index_col="ghe_id")["name"]
    rates = pd.read_csv(folder / "causes/ghe2021_death_rates.csv")
    rates = rates.assign(cause=rates.ghe_id.map(listed)).set_index(["iso3", "cause"]).both_per_100k
    ours = mortaudit.causes("iso3", years=2021).table.set_index(["iso3", "cause"])
    both = ours[["recorded_min", "corrected"]].astype(float).join(rates, how="inner")
    both = both[both.notna().all(axis=1).groupby("iso3").transform("all")]
    shares = both / both.groupby("iso3").transform("sum")
    distances = shares.sub(shares.pop("both_per_100k"), axis=0).abs().groupby("iso3").sum() / 2
    return len(distances), distances.median()


def against_gbd(folder):
    """Sweden's deaths in 2015, from the causes that both lists define alike."""
    theirs = pd.read_csv(folder / "causes/gbd_leading_causes_before_after.csv")
    theirs = theirs.query("country == 'Sweden' and stage == 'after'").set_index("cause")
    ours = mortaudit.causes(country="SWE", years=int(theirs.year.iloc[0])).table.set_index("cause")
    ours = ours[["recorded", "corrected", "lower", "upper"]].astype(float).round()
    return ours.join(theirs.deaths.rename(GBD_CAUSES)[GBD_CAUSES.values()].round(), how="inner")


if __name__ == "__main__":
    inputs = Path(sys.argv[1])
    with store.temporary():
        mortaudit.ingest(inputs / "who-2025-02", inputs / "who-extracts/nordic_1960_2015.zip")
        print(*against_who(inputs), against_gbd(inputs).to_string(), sep="\n")
