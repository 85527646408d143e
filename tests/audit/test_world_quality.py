import pandas as pd
import pytest

import made_up
import mortaudit
from mortaudit.audit.world_quality import world_quality
from mortaudit.sources import reference
from mortaudit.sources.releases import open_release


def test_a_hand_worked_world(home, tmp_path):
    un = reference.bundled("un_totals.parquet").to_pandas()
    un = un[un.iso3.isin(reference.member_states().iso3) & un.year.between(2021, 2023)]
    expected = un.query("year == 2023").set_index("iso3").deaths
    # Each sex has these deaths: Denmark registers all, a tenth ill-defined, and Brazil half.
    causes = {"DNK": {"I219": 0.45, "R99": 0.05}, "BRA": {"I219": 0.175, "I509": 0.075}}
    rows = [
        row
        for iso3, shares in causes.items()
        for row in made_up.country_year(
            iso3, 2023, {c: round(s * expected[iso3]) for c, s in shares.items()}
        )
    ]
    mortaudit.ingest(made_up.write(tmp_path / "files", made_up.release([rows])))
    found = world_quality(open_release())
    states = found.states.set_index("iso3").loc[["DNK", "BRA"]]
    assert states.usability_lower.tolist() == pytest.approx([0.9, 0.35], abs=1e-3)
    assert states.grade.tolist() == ["high", "very_low"]
    weights = un.groupby("iso3").deaths.sum() / un.deaths.sum()
    parts = found.parts.set_index("part").share
    worked = pd.DataFrame(
        {"unregistered": [0, 0.5], "ill_defined": [0.1, 0.15], "well_defined": [0.9, 0.35]},
        ["DNK", "BRA"],
    )
    assert parts[list(worked)].tolist() == pytest.approx(
        (weights[worked.index] @ worked).tolist(), abs=1e-5
    )
    assert parts.sum() == pytest.approx(1)
