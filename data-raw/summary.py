"""Bundle a summary of WHO's release, and the country-years in each of its availability lists.

The release goes through ``ingest``. Its codes are then merged into the fewest groups that still
answer every named set, every list of causes and every code in ``KEPT``, and its ages into broad
bands. Run this again after changing a named set or running ``causes.py``.
"""

import json
from dataclasses import asdict

import numpy as np
import polars as pl

import bundle
import mortaudit
from mortaudit.audit.coverage_causes import NEWBORN_SEPSIS
from mortaudit.causes import scheme as schemes
from mortaudit.codes import ages
from mortaudit.codes.cause_lists import TITLES, listed
from mortaudit.codes.lists import DETAILED, LISTS, select
from mortaudit.codes.ranges import Codes, covered_by, icd10_text, parse
from mortaudit.codes.sets import ALL, CodeSet, named_sets
from mortaudit.sources import store, table
from mortaudit.sources.dataset import within
from mortaudit.sources.releases import SUMMARY, open_release

RELEASES = ["who-2016-09", "who-2019-12", "who-2025-02"]
BROAD = ages.layout([5, 15, 25, 45, 65])
KEPT = [
    *(f"X{number}" for number in [48, 59, *range(60, 85)]),
    *(f"Y{number}" for number in range(10, 35)),
    *["X40-X49", "Y40-Y59", "Y60-Y69", "Y70-Y82", "Y83-Y84", "Y88", NEWBORN_SEPSIS],
]


def wanted():
    extra = [CodeSet(text, text, {10: parse(text, 10)}) for text in KEPT]
    return [cause for cause in [*named_sets().values(), *extra] if cause is not ALL]


def groups():
    """The largest sets of ICD-10 codes that no wanted cause, and no class of ``causes``, splits."""
    traits = [
        schemes.members(codes)
        for cause in wanted()
        for codes in (cause.codes.get(10, Codes()), cause.core(10))
    ]
    traits += [schemes.scheme(tuple(listed(name).values())).classes for name in TITLES]
    numbers = np.unique(traits, return_inverse=True, axis=1)[1]
    positions = (np.flatnonzero(numbers == number).tolist() for number in range(numbers.max() + 1))
    return [Codes.of((at, at + 1) for at in part) for part in positions]


def label(group):
    """Always a range or a list, which tells a group from a code that WHO itself left whole."""
    text = icd10_text(group)
    return f"{text}0-{text}9" if len(text) == len("X70") else text


def regrouped(data):
    """The cause under which the summary keeps each row. Other categories are dropped."""
    parts, pairs = groups(), []
    numbers = schemes.numbered(parts)
    for name, present in data.causes.items():
        if name in DETAILED:
            for cause in present:
                homes = set(numbers[schemes.members(covered_by(cause, 10))])
                pairs.append((name, cause, label(parts[homes.pop()]) if len(homes) == 1 else cause))
        else:
            chosen = filter(None, (select(cause, name, present) for cause in wanted()))
            kept = {LISTS[name].total}.union(*(rows.lower | rows.upper for rows in chosen))
            pairs += [(name, cause, cause) for cause in kept]
    return pl.DataFrame(pairs, ["list", "cause", "group"], orient="row")


def broadened(rows, bands):
    """Merge each row's cells into the broad bands that it can form."""
    parts = []
    for (layout,), part in rows.with_columns(bands=bands & BROAD).group_by("bands"):
        cells = part.select(table.AGE_COLUMNS).to_numpy()
        merged = np.zeros_like(cells)
        merged[:, ages.first_cells(layout)] = ages.merge(cells, layout)
        merged[:, ages.UNKNOWN] = cells[:, ages.UNKNOWN]
        parts.append(part.with_columns(**dict(zip(table.AGE_COLUMNS, merged.T, strict=True))))
    return pl.concat(parts)


def summarised(data):
    rows = data.rows.collect().join(regrouped(data), ["list", "cause"])
    sums = rows.group_by(*table.SLICE, "list", cause="group").agg(
        pl.sum("deaths_min", "deaths_max", *table.AGE_COLUMNS),
        pl.col("bands").bitwise_and(),
        pl.any("age_fault"),
        # What suppression hides could lie in any broad band.
        hidden=(pl.col("hidden") != 0).any() * BROAD,
        hidden_max=None,
    )
    merged = broadened(sums, pl.col("bands")).select(table.SCHEMA.names())
    return merged.cast(table.SCHEMA).sort("cause", *table.SLICE)


def save(name, rows):
    rows.write_parquet(SUMMARY / f"{name}.parquet", compression_level=19, statistics=False)


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    inputs = [
        f"{name}/{file.name}" for name in RELEASES for file in sorted((folder / name).iterdir())
    ]
    with store.temporary():
        stored = [
            open_release(mortaudit.ingest(folder / name, release=name).release) for name in RELEASES
        ]
        history = pl.concat(
            one.availability.with_columns(published=one.published).sort(table.UNIT)
            for one in stored
        )
        about = "The country-years, and their lists, that WHO held at three dates"
        lists = [name for name in inputs if "avail" in name or "list_ctry" in name]
        bundle.write(
            "reporting_history.parquet",
            history.to_pandas(date_as_object=True),
            folder,
            lists,
            about,
        )

        data = stored[-1]
        SUMMARY.mkdir(exist_ok=True)
        save("deaths", summarised(data))
        save("slices", data.slices.with_columns(pl.col("bands") & BROAD))
        people = data.population.join(data.slices, table.UNIT, "semi")
        save("population", broadened(people, pl.col("bands")).sort(table.SLICE))
        years = (data.slices["year"].min(), data.slices["year"].max())
        save("notes", data.notes.filter(within(None, years)))
    published = data.published.isoformat()
    about = {"name": published, "published": published, "files": list(map(asdict, data.files))}
    (SUMMARY / "release.json").write_text(json.dumps(about, indent=2) + "\n")
    own = [name for name in inputs if name.startswith(RELEASES[-1])]
    bundle.record("summary", folder, own, "Deaths by groups of codes and broad ages")
