"""The benchmark's plain script gives the package's answers."""

import numpy as np
import pandas as pd

import mortaudit
import own_baselines
import simulated_deaths


def test_on_death_records(tmp_path):
    rows, file = simulated_deaths.records(60_000, range(2018, 2020)).to_pandas(), tmp_path / "d.csv"
    rows.loc[:399, "cause"] = np.tile(["c61", "S06.9", "O72.1", "12"], 100)
    rows.loc[400:499, ["age", "sex"]] = None
    pd.concat([rows, rows.tail(50)]).to_csv(file, index=False)
    theirs, by_age = own_baselines.audit(file)
    ours = mortaudit.quality(file, country="DNK", small_counts=True).figures.pivot(
        index="year", columns="check", values="value"
    )
    assert (theirs > 0).all(axis=None)
    pd.testing.assert_frame_equal(
        ours[theirs.columns], theirs, check_names=False, check_index_type=False
    )
    aged = mortaudit.deaths("all", "year,sex,age", source=file, ages=own_baselines.AGES[:-1]).table
    assert aged.deaths[aged.sex != "unknown"].sort_values().tolist() == sorted(by_age)
    counts = mortaudit.deaths("suicide", "region,year,sex", source=file, rates=False).table
    counts = counts[counts.sex != "unknown"].set_index(["region", "year", "sex"]).deaths
    assert counts.to_dict() == own_baselines.suicides(file).to_dict()
