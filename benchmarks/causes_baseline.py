"""The rule of ``causes`` as an analyst would write it in pandas, on WHO's raw file.

It takes the package's tables (classes, usual deaths and lessons) as given, which an analyst would
have had to make.
"""

import numpy as np
import pandas as pd

from mortaudit.causes import engine, investigations
from mortaudit.causes.scheme import SEXES
from mortaudit.codes.cause_lists import garbage_groups, listed

CELLS = [[2], [3, 4, 5, 6], [7], [8], *([n, n + 1] for n in range(9, 23, 2)), [23, 24, 25], [26]]


def long_table(path, scheme):
    rows = pd.read_csv(path, dtype={"Cause": str, "List": str}, low_memory=False)
    rows = rows[rows.List.isin(["103", "104", "10M"]) & (rows.Cause != "AAA") & rows.SubDiv.isna()]
    for band, cells in enumerate(CELLS):
        rows[band] = rows[[f"Deaths{cell}" for cell in cells]].sum(axis=1)
    rows["sex"] = rows.Sex.map({1: 0, 2: 1}).fillna(2).astype(int)
    classes = pd.DataFrame(
        [(code, *part) for code in rows.Cause.unique() for part in scheme.shares(code).items()],
        columns=["Cause", "piece", "share"],
    )
    keys = ["Country", "Year", "sex"]
    long = rows.melt([*keys, "Cause"], list(range(len(CELLS))), "band", "deaths").merge(classes)
    long["deaths"] *= long.share
    return long.groupby([*keys, "band", "piece"], as_index=False).deaths.sum().query("deaths > 0")


def expected_flows(place, scheme, lessons):
    """The deaths that go from each group of garbage to each piece."""
    valid, garbage = place[place.piece < scheme.pieces], place[place.piece >= scheme.pieces]
    own = valid.pivot_table("deaths", ["sex", "band"], "piece", "sum")
    own = own.reindex(pd.MultiIndex.from_product([range(len(SEXES)), range(len(CELLS))]))
    own = own.reindex(columns=range(scheme.pieces)).fillna(0).to_numpy().reshape(scheme.usual.shape)
    own = np.concatenate([own[:, :-1], own.sum(axis=1, keepdims=True)], axis=1)
    country = np.concatenate([own[:-1], own.sum(axis=0, keepdims=True)])
    flows = np.zeros((len(garbage_groups()), scheme.pieces))
    for row in garbage.itertuples():
        group, at = row.piece - scheme.pieces, (row.sex, row.band)
        if not (scheme.reach[0, group] * scheme.possible[at]).any():
            group = -1
        wider, mix = engine.WIDER_SHARE * scheme.reach[1, group].any(), 0
        for portion, reach in zip((1 - wider, wider), scheme.reach[:, group], strict=True):
            if portion:
                allowed = reach * scheme.possible[at]
                shares = scheme.usual[at] * allowed / (scheme.usual[at] @ allowed)
                for deaths in (country[at] * allowed, own[at] * allowed):
                    shares = (deaths + engine.BORROWED * shares) / (deaths.sum() + engine.BORROWED)
                mix = mix + portion * shares
        mix = mix * lessons.adjustments[group, scheme.ghe_of]
        flows[group] += row.deaths * mix / mix.sum()
    return valid.groupby("piece").deaths.sum().reindex(range(scheme.pieces), fill_value=0), flows


def causes(path):
    scheme, lessons = investigations.ghe_scheme(), investigations.lessons()
    names, rng, tables = np.array(list(listed("ghe"))), np.random.default_rng(0), []
    shape = engine.DRAWS, *lessons.adjustments.shape
    foreign = np.log(engine.FOREIGN_DOUBT) / 1.96
    errors = rng.normal(0, np.hypot(lessons.shared_error, foreign), (shape[0], 1, shape[2]))
    errors = errors + rng.normal(0, lessons.own_error, shape)
    errors += rng.normal(0, 0.5, (shape[0], 1, 1)) * np.log(lessons.adjustments)
    factors = np.exp(errors)[..., scheme.ghe_of]
    for (country, year), place in long_table(path, scheme).groupby(["Country", "Year"]):
        valid, flows = expected_flows(place, scheme, lessons)
        varied = flows * factors
        varied *= (flows.sum(axis=1) / np.maximum(varied.sum(axis=2), 1e-12))[..., None]
        draws = pd.DataFrame(rng.poisson(varied.sum(axis=1)) + valid.to_numpy())
        draws = draws.T.groupby(names[scheme.cause_of]).sum()
        corrected = (valid + flows.sum(axis=0)).groupby(names[scheme.cause_of]).sum()
        limits = draws.quantile([0.025, 0.975], axis=1).T
        ranks = draws.rank(ascending=False).quantile([0.025, 0.975], axis=1).T
        table = pd.concat([corrected, limits, ranks], axis=1)
        table.columns = ["corrected", "lower", "upper", "rank_lower", "rank_upper"]
        tables.append(table.assign(country=country, year=year))
    return pd.concat(tables)
