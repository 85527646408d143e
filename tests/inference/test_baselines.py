"""The benchmarks' baselines give the package's answers."""

import numpy as np
import pytest

import bench_inference
import inference_baselines as baselines
import mortaudit as ma
from mortaudit.inference import random_effects


@pytest.mark.parametrize("count", [5, 300])
def test_pooling_by_likelihood(count, tmp_path):
    bench_inference.simulated_studies(count).to_csv(tmp_path / "studies.csv", index=False)
    found = ma.pool(tmp_path / "studies.csv", "ml")
    ours = (found.estimate, found.lower, found.upper, found.tau2)
    assert ours == pytest.approx(baselines.pool(tmp_path / "studies.csv"), rel=2e-3)


def test_the_plainly_written_model():
    events, total = np.array([12, 9, 14]), np.array([838, 795, 2341])
    ours, theirs = random_effects.posterior(events, total), baselines.posterior(events, total, 2000)
    for name in ("mean", "tau"):
        quartiles = (np.quantile(draws[name], [0.25, 0.5, 0.75]) for draws in (ours, theirs))
        assert next(quartiles) == pytest.approx(next(quartiles), abs=0.09)


def test_a_claim(tmp_path):
    (tmp_path / "claim.toml").write_text(bench_inference.repeated_claim(3))
    ours = ma.claim(tmp_path / "claim.toml")
    theirs = baselines.claim(tmp_path / "claim.toml", bench_inference.SURVEY)
    mismatch = {f.where: f.figures for f in ours.findings if f.check == "population_mismatch"}
    assert ours.reproduced == theirs["reproduced"]
    assert list(ours.studies["upper"][1:4]) == pytest.approx(list(theirs["upper"][1:4]))
    assert mismatch["unobserved groups"]["unobserved_share"] == pytest.approx(theirs["unobserved"])
    for name in ("age", "payer"):
        assert mismatch[name]["distance"] == pytest.approx(theirs["distance"][name])
