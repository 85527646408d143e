"""A release of WHO's size and shape, with made-up counts."""

import json
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.sources import reference
from timing import HERE

PROFILE = json.loads((HERE / "release_profile.json").read_text())["lists"]
FILES = {
    "morticd07": ("07A", range(1950, 1968), 280_000),
    "morticd08": ("08A", range(1968, 1979), 380_000),
    "morticd09": ("09B", range(1979, 1996), 900_000),
    "morticd10_part1": ("104", range(1996, 2003), 900_000),
    "morticd10_part2": ("104", range(2003, 2008), 950_000),
    "morticd10_part3": ("104", range(2008, 2013), 1_000_000),
    "morticd10_part4": ("104", range(2013, 2017), 900_000),
    "morticd10_part5": ("104", range(2017, 2021), 820_000),
    "morticd10_part6": ("104", range(2021, 2024), 370_000),
}
"""Each file's list, years and rows: 6.5 million in all."""


def country_year(random, name, country, year):
    """The rows of one country-year, in WHO's columns."""
    profile = PROFILE[name]
    causes, shares = zip(
        *sorted(
            (cause, 1.4 * 2.0 ** int(power))
            for power, group in profile["causes"].items()
            for cause in group.split()
        ),
        strict=True,
    )
    size = np.interp(random.random(), np.linspace(0, 1, 21), profile["sizes"])
    counts = random.poisson(size * np.repeat(shares, 2))
    cause, sex = np.repeat(causes, 2), np.tile([1, 2], len(causes))
    if name == "104":
        cause, sex, counts = cause[counts > 0], sex[counts > 0], counts[counts > 0]
    cells = random.multinomial(counts, np.divide(profile["ages"], sum(profile["ages"])))
    cells = np.vstack([cells, [cells[sex == each].sum(axis=0) for each in (1, 2)]])
    formats = profile["formats"]
    form = random.choice(list(formats), p=np.divide(list(formats.values()), sum(formats.values())))
    used = {}
    if layout := ages.WHO_FORMATS[form]:
        used = dict(zip(ages.first_cells(layout), ages.merge(cells, layout).T, strict=True))
        used[ages.UNKNOWN] = cells[:, ages.UNKNOWN]
    blank = pl.lit(None, pl.Int64)
    return pl.select(
        Country=pl.lit(country, pl.Int64),
        Admin1=blank,
        SubDiv=blank,
        Year=year,
        List=pl.lit(name),
        Cause=pl.Series([*cause, profile["total"], profile["total"]]),
        Sex=np.append(sex, [1, 2]),
        Frmat=pl.lit(str(form)),
        IM_Frmat=pl.lit("01"),
        Deaths1=cells.sum(axis=1),
        **{f"Deaths{cell + 2}": used.get(cell, blank) for cell in range(25)},
        IM_Deaths1=cells[:, 0],
        **{f"IM_Deaths{i}": 0 for i in (2, 3, 4)},
    )


def write(folder: Path, share: float = 1, copies: int = 1, seed: int = 0) -> int:
    """Write zips with ``share`` of a release's rows, repeated under made-up countries."""
    random, written = np.random.default_rng(seed), 0
    codes = reference.bundled("who_codes.csv").join(reference.bundled("areas.csv"), "iso3")
    states = codes.filter("member", pl.col("region").is_null()).unique("iso3")["who_code"].sort()
    folder.mkdir(parents=True, exist_ok=True)
    for file, (name, years, wanted) in FILES.items():
        parts, rows = [], 0
        for country, year in product(random.permutation(states), years):
            parts.append(country_year(random, name, country, year))
            if (rows := rows + parts[-1].height) >= share * wanted:
                break
        table = pl.concat(parts, rechunk=True)
        level = 6 if copies == 1 else 1
        with (
            zipfile.ZipFile(
                folder / f"{file}.zip", "w", zipfile.ZIP_DEFLATED, True, level
            ) as archive,
            archive.open(file.capitalize(), "w", force_zip64=True) as member,
        ):
            for copy in range(copies):
                moved = table.with_columns(pl.col("Country") + 10_000 * copy)
                member.write(
                    moved.write_csv(include_header=not copy, line_terminator="\r\n").encode()
                )
        written += rows * copies
    return written
