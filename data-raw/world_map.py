"""Bundle coarse outlines of the countries, in the Equal Earth projection, and their land borders.

Run after areas.py.
"""

import json
from collections import defaultdict
from itertools import permutations

import numpy as np
import pandas as pd

import bundle
from mortaudit.sources.reference import member_states

OUTLINES = "reference/ne_110m_admin_0_countries.geojson"
CENTRES = "covariates/gapminder_countries.csv"
# Natural Earth draws these apart from the Member State whose figures include them.
WITHIN = {"SOL": "SOM", "CYN": "CYP", "SDS": "SSD"}
# Borders that outlines this coarse lack, and ones that they invent across narrow water or that
# are French Guiana's, which WHO lists apart from France.
SHORT_BORDERS = ["AND ESP", "AND FRA", "ESP MAR", "FRA MCO", "ITA SMR", "NGA TCD"]
NO_BORDERS = ["CMR NER", "EGY JOR", "BRA FRA", "FRA SUR"]
GRID = 100
"""Points are rounded to this many steps a radian: under two pixels on a page."""


def equal_earth(longitude, latitude):
    """Šavrič, Patterson and Jenny 2018."""
    a1, a2, a3, a4 = 1.340264, -0.081106, 0.000893, 0.003796
    t = np.arcsin(np.sqrt(3) / 2 * np.sin(np.radians(latitude)))
    slope = a1 + 3 * a2 * t**2 + 7 * a3 * t**6 + 9 * a4 * t**8
    x = 2 / np.sqrt(3) * np.radians(longitude) * np.cos(t) / slope
    y = a1 * t + a2 * t**3 + a3 * t**7 + a4 * t**9
    return np.round(GRID * np.column_stack([x, y])).astype(int)


def polygons(folder):
    for feature in json.loads((folder / OUTLINES).read_text())["features"]:
        code, shape = feature["properties"]["ADM0_A3"], feature["geometry"]
        parts = [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]
        yield from ((WITHIN.get(code, code), part) for part in parts)


def neighbours(folder):
    """Member States whose outlines share a point."""
    members, meeting = set(member_states().iso3), defaultdict(set)
    for code, polygon in polygons(folder):
        for longitude, latitude in np.vstack(polygon).round(3):
            meeting[longitude, latitude].add(code)

    def pairs(groups):
        return {pair for group in groups for pair in permutations(members.intersection(group), 2)}

    borders = pairs([*meeting.values(), *map(str.split, SHORT_BORDERS)]) - pairs(
        map(str.split, NO_BORDERS)
    )
    table = pd.DataFrame(sorted(borders), columns=["iso3", "neighbours"])
    return table.groupby("iso3", as_index=False).agg(" ".join)


def rings(folder):
    for code, (outer, *_) in polygons(folder):
        points = equal_earth(*np.array(outer).T)
        moved = np.diff(points, axis=0, prepend=[[999, 999]]).any(axis=1)
        if code != "ATA" and moved.sum() > 3:
            yield code, points[moved]


def outlines(folder):
    # The largest first, so that an enclave is drawn over the country around it.
    shapes = sorted(rings(folder), key=lambda ring: -np.ptp(ring[1], axis=0).prod())
    centres = (
        pd.read_csv(folder / CENTRES)
        .dropna(subset="iso3166_1_alpha3")
        .set_index("iso3166_1_alpha3")
    )
    for iso3 in sorted(set(member_states().iso3) - {code for code, _ in shapes}):
        place = centres.loc[iso3, ["longitude", "latitude"]].astype(float)
        shapes.append((iso3, equal_earth(*place)))
    return pd.concat(
        pd.DataFrame({"iso3": iso3, "ring": ring, "x": points[:, 0], "y": points[:, 1]})
        for ring, (iso3, points) in enumerate(shapes)
    )


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    about = "Projected outlines; a ring of one point marks a state too small to draw"
    bundle.write("world_map.parquet", outlines(folder), folder, [OUTLINES, CENTRES], about)
    about = "The Member States that share a land border, with a few model-compiled corrections"
    bundle.write("neighbours.csv", neighbours(folder), folder, [OUTLINES], about)
