"""Measure the shape of WHO's files, from which the benchmarks simulate a whole release."""

import json

import pandas as pd

import bundle
from mortaudit.codes.lists import LISTS

FILES = ["who-2025-02/morticd10_part6.zip", "who-extracts/nordic_1960_2015.zip"]
CELLS = [f"Deaths{i}" for i in range(2, 27)]


def shape(rows, name):
    rows = rows[rows.List == name]
    is_total = rows.Cause == LISTS[name].total
    totals, parts = rows[is_total], rows[~is_total]
    share = parts.groupby("Cause").Deaths1.sum() / totals.Deaths1.sum()
    # Codes of about the same frequency are kept together, to the nearest power of two.
    power = share.clip(lower=2**-26).map(lambda x: x.hex().split("p")[1])
    return {
        "total": LISTS[name].total,
        "causes": {step: " ".join(group.index) for step, group in share.groupby(power)},
        "formats": rows.Frmat.value_counts(normalize=True).round(3).to_dict(),
        "ages": (totals[CELLS].sum() / totals[CELLS].sum().sum()).round(5).tolist(),
        "sizes": totals.Deaths1[totals.Sex < 9]
        .quantile([q / 20 for q in range(21)])
        .round(-1)
        .tolist(),
    }


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    text = dict.fromkeys(["List", "Cause", "Frmat", "SubDiv"], str)
    recent, nordic = (pd.read_csv(folder / name, dtype=text) for name in FILES)
    profile = {name: shape(nordic, name) for name in ("07A", "08A", "09B")}
    profile["104"] = shape(recent, "104")
    about = "Frequencies of codes, age formats, ages and sizes in the WHO Mortality Database"
    content = json.dumps({"about": about, "lists": profile}, indent=1)
    (bundle.HERE.parent / "benchmarks" / "release_profile.json").write_text(content + "\n")
