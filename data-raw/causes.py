"""Bundle the lists of causes, GBD's levels of garbage, and the figures behind redistribution.

Run this again after changing ``data/causes/rules.toml`` or an edit, and then ``summary.py``.
"""

import numpy as np
import pandas as pd
import polars as pl

import bundle
import mortaudit
from mortaudit.causes import scheme as schemes
from mortaudit.codes import ages, cause_lists
from mortaudit.codes.ranges import Codes, covered_by, icd10_text, parse
from mortaudit.sources import store, table
from mortaudit.sources.releases import open_release

# The transcription of WHO's list leaves these out.
ADDED = {"Drug use disorders": "F19 X44", "Other digestive diseases": "K588"}
STATES = {"AC": "Acre", "PA": "Pará", "RS": "Rio Grande do Sul"}
FEWEST_DEATHS = 20


def ghe(folder):
    """WHO's causes at its second level. Where ranges overlap, the narrowest wins."""
    rows = pd.read_csv(folder / "causes/ghe2021_causes.csv", index_col="ghe_id")
    rows["cause"] = rows["name"].where(rows.level <= 2, rows.parent_id.map(rows["name"]))
    given = [*rows.dropna(subset="icd10")[["cause", "icd10"]].to_numpy(), *ADDED.items()]
    ranges = [(parse(item, 10), cause) for cause, text in given for item in text.split()]
    causes, taken = dict.fromkeys((cause for cause, _ in given), Codes()), Codes()
    for codes, cause in sorted(ranges, key=lambda one: one[0].size):
        causes[cause], taken = causes[cause] | codes - taken, taken | codes
    return {cause: codes for cause, codes in causes.items() if codes}


def lists(folder):
    def plain(file):
        rows = pd.read_csv(folder / file)
        return {row.cause: parse(row.icd10.replace("*", ""), 10) for row in rows.itertuples()}

    files = ["causes/nchs_rankable_causes.csv", "causes/ons_leading_cause_groups.csv"]
    every = dict(zip(cause_lists.TITLES, [ghe(folder), *map(plain, files)], strict=True))
    rows = [(name, c, icd10_text(codes)) for name in every for c, codes in every[name].items()]
    frame = pd.DataFrame(rows, columns=["list", "cause", "icd10"])
    inputs = ["causes/ghe2021_causes.csv", *files]
    bundle.write("causes/lists.csv", frame, folder, inputs, "The codes of each list's causes")


def levels(folder):
    """GBD compares codes as text, so a category and its subdivisions may differ in level."""
    file = "causes/gbd2021_causes.csv"
    rows = pd.read_csv(folder / file).query("cause.str.startswith('Garbage Code')")
    ends = [
        (int(row.cause[-2]), item.split("-")[0], item.split("-")[-1])
        for row in rows.itertuples()
        for item in row.icd10.replace(".", "").split(", ")
    ]
    frame = pd.DataFrame(ends, columns=["level", "first", "last"]).sort_values("first")
    bundle.write("causes/garbage_levels.csv", frame, folder, [file], "GBD 2021's garbage codes")


def undivided():
    """For each position, the first of its category; or itself, where a list divides that."""
    every = [schemes.scheme(tuple(cause_lists.listed(n).values())) for n in cause_lists.TITLES]
    divided = np.any([np.ptp(one.classes.reshape(-1, 10), axis=1) for one in every], axis=0)
    positions = np.arange(schemes.POSITIONS)
    return np.where(divided.repeat(10), positions, positions // 10 * 10), divided.repeat(10)


def usual_deaths(folder):
    file = "who-2025-02/morticd10_part6.zip"
    start, divided = undivided()
    with store.temporary():
        mortaudit.ingest(folder / file)
        rows = open_release().rows.filter(
            pl.col("sex").is_in(schemes.SEXES[:2]),
            pl.col("bands") & schemes.BANDS == schemes.BANDS,
            pl.col("cause") != "AAA",
            list="104",
        )
        sums = rows.group_by("sex", "cause").agg(pl.sum(*table.AGE_COLUMNS)).collect()
    records = []
    for (sex, cause), cells in zip(
        sums["sex", "cause"].rows(), sums[:, 2:].to_numpy(), strict=True
    ):
        if (codes := covered_by(cause, 10)) and (codes.size == 1 or not divided[codes.spans[0][0]]):
            at, by_age = codes.spans[0][0], ages.merge(cells, schemes.BANDS)
            place = schemes.SEXES.index(sex), start[at], 1 if divided[at] else 10
            records += [(*place, *band) for band in zip(schemes.STARTS, by_age, strict=True)]
    keys = ["sex", "position", "width", "age"]
    frame = pd.DataFrame(records, columns=[*keys, "deaths"]).groupby(keys, as_index=False).sum()
    frame = frame[frame.deaths >= FEWEST_DEATHS].astype("int32")
    about = "Deaths by sex, age and category, in all countries together"
    bundle.write("causes/usual_deaths.parquet", frame, folder, [file], about)


def investigations(folder):
    """Each code becomes the first of its class. A valid first code needs no final one."""
    file = "causes/brazil_original_and_final.csv"
    rows, classes = pd.read_csv(folder / file, dtype={"age": str}), schemes.scheme()
    first = np.unique(classes.classes, return_index=True)[1]

    def position(code):
        shares = classes.shares(str(code))
        return first[max(shares, key=shares.get)]

    began, ended = (rows[name].map(position) for name in ("original", "final"))
    frame = pd.DataFrame(
        {
            "state": rows["sample"].str[:2].map(STATES),
            "sex": rows.sex.map(schemes.SEXES.index),
            "age": rows.age.str.extract("([0-9]+)")[0].fillna("-1").astype(int),
            "first": began,
            "final": ended.where(classes.classes[began] >= classes.pieces, began),
        }
    )
    sums = rows.deaths.groupby([frame[name] for name in frame]).sum().reset_index()
    about = "Deaths in three states, by the class of their first code and of their final one"
    bundle.write("causes/investigations.parquet", sums, folder, [file], about)


if __name__ == "__main__":
    inputs = bundle.input_folder(__doc__)
    for step in (lists, levels, usual_deaths, investigations):
        step(inputs)
