import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mortaudit.core.result import SEED
from mortaudit.inference import sampling
from mortaudit.inference.sampling import Diagnostics, FitRefusedError, Sampler, Settings, diagnose


def normal_mean():
    import pymc as pm

    with pm.Model() as model:
        mean = pm.Normal("mean")
        pm.Deterministic("twice", 2 * mean)
        pm.Normal("y", mean, 1, observed=pm.Data("observed", np.zeros(3)))
    return model


@pytest.fixture(scope="module")
def sampler():
    return Sampler("toy", normal_mean, "inputs", keep=["twice"])


def test_one_compiled_model_gives_the_conjugate_answer_for_new_data(sampler):
    for value in (2.0, -4.0):
        fit = sampler.fit({"observed": np.full(3, value)}, cache=False)
        assert list(fit.draws) == ["twice"]
        assert fit["twice"].mean() == pytest.approx(2 * 3 * value / 4, abs=0.15)
        assert fit["twice"].std() == pytest.approx(1, abs=0.1)


def test_a_seed_fixes_the_draws(sampler):
    first, again = (sampler.fit(cache=False)["twice"] for _ in range(2))
    other = sampler.fit(settings=Settings(seed=SEED + 1), cache=False)["twice"]
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_cached_fit_imports_no_pymc(sampler):
    expected = sampler.fit()["twice"].mean()
    script = (
        "import sys; from mortaudit.inference.sampling import Sampler;"
        f"sys.path.append({str(Path(__file__).parent)!r}); import test_sampling as toy;"
        f"toy.normal_mean.__module__ = {__name__!r}; sys.modules[{__name__!r}] = toy;"
        "print(Sampler('toy', toy.normal_mean, 'inputs', keep=['twice']).fit()['twice'].mean(),"
        "{'pymc', 'nutpie', 'arviz'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.split() == [str(expected), "set()"]


@pytest.mark.parametrize(("value", "expected"), [("7", "7"), ("", "2014"), ("x", "MORTAUDIT_SEED")])
def test_the_environment_sets_the_default_seed(value, expected):
    script = "from mortaudit.inference.sampling import Settings; print(Settings().seed)"
    env = os.environ | {"MORTAUDIT_SEED": value}
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env)
    assert expected in (run.stdout + run.stderr).splitlines()[-1].split()


def test_too_few_draws_are_retried(sampler):
    fit = sampler.fit(settings=Settings(draws=80), cache=False)
    assert fit.diagnostics.attempts > 1
    assert fit.diagnostics.effective_draws >= 400


def test_a_fit_that_stays_unsound_is_refused_and_not_cached(sampler, home):
    with pytest.raises(FitRefusedError, match="effective draws"):
        sampler.fit(settings=Settings(draws=8))
    assert not list(home.glob("results/*/"))


def test_divergences_are_retried_with_smaller_steps_then_refused(sampler, monkeypatch):
    run, tried = sampling._run, []

    def diverging(model, settings):
        tried.append(settings.target_accept)
        return run(model, settings)[0], 1

    monkeypatch.setattr(sampling, "_run", diverging)
    with pytest.raises(FitRefusedError, match="1 divergences"):
        sampler.fit(cache=False)
    assert tried == pytest.approx([0.9, 0.98, 0.996])


@pytest.mark.parametrize(
    "change",
    [{"divergences": 1}, {"r_hat": 1.011}, {"r_hat": np.nan}, {"effective_draws": 399}],
    ids=str,
)
def test_each_limit_is_a_fault(change):
    sound = Diagnostics(divergences=0, r_hat=1.01, effective_draws=400, draws=4000)
    assert not sound.faults()
    assert len(replace(sound, **change).faults()) == 1


def test_diagnosis_finds_a_stray_chain_and_passes_over_constants():
    draws = np.random.default_rng(0).normal(size=(4, 500, 2))
    assert not diagnose({"x": draws, "fixed": np.ones((4, 500))}, 0).faults()
    draws[0, :, 1] += 1
    assert diagnose({"x": draws}, 0).r_hat > 1.05
    draws[0, 0, 0] = np.nan
    assert diagnose({"x": draws}, 0).faults()
