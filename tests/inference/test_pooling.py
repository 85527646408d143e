import gzip
import io
import json
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit, logit, logsumexp, ndtr
from scipy.stats import binom, binomtest, norm

import made_up
import mortaudit as ma
import pool_coverage

REVIEWS = [(52, 1000), (71, 2400), (14, 400), (34, 1185), (42, 1000)]
CLEAN = "study,events,total\nA,52,1000\nB,71,2400\nC,0,40\n"


def studies(counts):
    frame = pd.DataFrame(counts, columns=["events", "total"])
    return frame.assign(study=[f"Study {i}" for i in frame.index])


def log_likelihood(counts, mean, tau):
    """By brute force on a fixed grid. ``mean`` and ``tau`` broadcast."""
    z = np.linspace(-8, 8, 401)
    rate = expit(np.asarray(mean)[..., None] + np.asarray(tau)[..., None] * z)
    return sum(logsumexp(binom.logpmf(y, n, rate) - z**2 / 2, axis=-1) for y, n in counts)


def test_maximum_likelihood_matches_metafor(data, cli, tmp_path):
    counts = pd.read_csv(data / "meta-analysis/proportions.csv")
    results = pd.read_csv(data / "meta-analysis/metafor_results.csv")
    expected = results[results["model"] == "binomial-normal ML nAGQ=25"]
    assert len(expected) == 5
    for row in expected.itertuples():
        chosen = counts[counts["dataset"] == row.dataset]
        chosen.rename(columns={"xi": "events", "ni": "total"}).to_csv(tmp_path / "studies.csv")
        run = cli("pool", tmp_path / "studies.csv", "--method", "ml", "--format", "json")
        found = json.loads(run.out)
        ours = [*logit([found["estimate"], found["lower"], found["upper"]]), found["tau2"]]
        assert ours == pytest.approx([row.mu, row.mu_ci_lb, row.mu_ci_ub, row.tau2], abs=1e-4)


def test_death_reviews_pool_to_metafors_figure():
    found = ma.pool(studies(REVIEWS), "ml")
    assert (found.logit_mean, found.logit_se, found.tau2) == pytest.approx(
        (-3.277174, 0.114703, 0.037681), abs=1e-5
    )
    # Student's t on four degrees of freedom is 2.776.
    reach = 2.776 * (0.114703**2 + 0.037681) ** 0.5
    assert logit(found.prediction) == pytest.approx([-3.277 - reach, -3.277 + reach], abs=1e-3)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(30, 300)), min_size=2, max_size=6))
def test_no_nearby_point_is_more_likely(counts):
    assume(any(0 < events < total for events, total in counts))
    found = ma.pool(studies(counts), "ml")
    assume(found.tau2 < 4)
    steps = np.array([-0.05, 0, 0.05])
    around = log_likelihood(counts, found.logit_mean + steps[:, None], found.tau2**0.5 + steps)
    assert around.max() < around[1, 1] + 1e-3
    assert found.prediction[0] <= found.lower < found.estimate < found.upper <= found.prediction[1]


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 10**9)), min_size=2, max_size=8))
def test_any_counts_are_pooled_or_refused_in_a_sentence(shapes):
    counts = [(round(share**4 * total), total) for share, total in shapes]
    try:
        found = ma.pool(studies(counts), "ml")
    except ma.MortauditError as error:
        assert "bayes" in str(error)
    else:
        assert 0 <= found.lower <= found.estimate <= found.upper <= 1
    pooled = ma.pool(studies(counts))
    assert 0 <= pooled.lower <= pooled.estimate <= pooled.upper <= 1
    assert not (pooled.prediction[0] > pooled.lower or pooled.prediction[1] < pooled.upper)


def test_identical_studies_give_the_plain_logistic_answer():
    found = ma.pool(studies([(10, 100), (10, 100)]), "ml")
    assert (found.estimate, found.tau2) == pytest.approx((0.1, 0), abs=1e-7)
    assert found.logit_se == pytest.approx((1 / 20 + 1 / 180) ** 0.5)
    assert "too narrow" in found.notes[0]
    assert "estimated at 0" in ma.pool(studies([(10, 100)] * 5), "ml").notes[0]


def test_no_events_at_all_give_the_exact_limit():
    found = ma.pool(studies([(0, 50), (0, 80)]))
    assert (found.estimate, found.lower) == (0, 0)
    assert found.upper == pytest.approx(1 - 0.025 ** (1 / 130))
    assert np.isnan(found.tau2)


@pytest.mark.parametrize("counts", [REVIEWS, [(0, 50), (3, 80)], [(0, 50), (0, 80)]], ids=str)
def test_the_posterior_matches_integration_on_a_grid(counts):
    means, taus = np.linspace(-22, 2, 121), np.linspace(0.02, 4.02, 41)
    if counts is REVIEWS:
        means, taus = np.linspace(-4.6, -2, 66), np.linspace(0.0125, 1.5125, 61)
    log_density = log_likelihood(counts, means[:, None], taus) + norm.logpdf(taus)
    mass = np.exp(log_density + norm.logpdf(means, 0, 5)[:, None] - log_density.max())

    def quantiles(points, weights, levels):
        return np.interp(levels, (weights.cumsum() - weights / 2) / weights.sum(), points)

    found = ma.pool(studies(counts), "bayes")
    expected = quantiles(means, mass.sum(axis=1), [0.5, 0.025, 0.975])
    ours = logit([found.estimate, found.lower, found.upper])
    assert ours == pytest.approx(expected, abs=0.3 * found.logit_se)
    assert found.tau2**0.5 == pytest.approx(quantiles(taus, mass.sum(axis=0), 0.5), rel=0.1)
    assert found.prediction[0] < found.lower and found.upper < found.prediction[1]


@pytest.mark.parametrize(
    ("counts", "span"),
    [(REVIEWS, (-5, -1.5)), (REVIEWS[:2], (-15, 9)), ([(0, 50), (3, 80)], (-30, 10))],
    ids=str,
)
def test_the_default_matches_integration_by_brute_force(counts, span):
    means, taus = np.linspace(*span, 400), 0.05 * np.sinh((np.arange(50) + 0.5) * 0.13)
    log_odds = np.linspace(-16, 4, 800)
    edges = np.r_[-np.inf, (log_odds[1:] + log_odds[:-1]) / 2, np.inf]
    chances = np.array([binom.pmf(y, n, expit(log_odds)) for y, n in counts])
    cells = (np.diff(ndtr((edges[:, None] - means) / tau), axis=0) for tau in taus)
    mass = np.array([(chances @ cell).prod(axis=0) for cell in cells])
    mass *= (np.exp(-taus / 1.5) * np.hypot(taus, 0.05))[:, None]
    mass /= mass.sum()

    pooled = ma.pool(studies(counts))
    below = mass.sum(axis=0).cumsum() - mass.sum(axis=0) / 2
    levels = np.interp(logit([pooled.lower, pooled.estimate, pooled.upper]), means, below)
    assert levels == pytest.approx([0.025, 0.5, 0.975], abs=0.002)
    new = [(mass * ndtr((end - means) / taus[:, None])).sum() for end in logit(pooled.prediction)]
    assert new == pytest.approx([0.025, 0.975], abs=0.002)


@pytest.mark.parametrize(
    ("count", "rate", "size"), [(2, 0.04, 1000), (3, 0.3, 50), (3, 0.04, 1000)]
)
def test_the_default_interval_covers_the_truth_with_few_studies(count, rate, size):
    rng, covered = np.random.default_rng(count), []
    for _ in range(400):
        events = rng.binomial(size, expit(rng.normal(logit(rate), 0.5, count)))
        pooled = ma.pool(studies([(each, size) for each in events]))
        covered.append(pooled.lower < rate < pooled.upper)
    assert np.mean(covered) >= 0.92


def test_with_many_studies_the_default_is_hardly_wider_than_maximum_likelihood():
    widths = pool_coverage.simulate(30, 0.5, 0.04, 1000, runs=10).groupby("method").width.mean()
    assert 1 < widths["integrated"] / widths["ml"] < 1.15


def test_one_study_left_in_does_not_pass_for_the_typical_one():
    pair = ma.pool(studies(REVIEWS[:2]), leave_one_out=True).table.set_index("study")
    assert pair.loc["Without Study 0", "upper"] > 2 * pair.loc["Study 1", "upper"]


def test_leaving_one_out_pools_the_rest():
    table = ma.pool(studies(REVIEWS), leave_one_out=True).table.set_index("study")
    rest = ma.pool(studies(REVIEWS[1:]))
    assert table.loc["Without Study 0", ["events", "estimate"]].tolist() == [161, rest.estimate]
    pair = ma.pool(studies(REVIEWS[:2]), "ml", leave_one_out=True).table.set_index("study")
    assert pair.loc["Without Study 0", "upper"] == pytest.approx(
        binomtest(71, 2400).proportion_ci().high
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace("2400", "2.400"),
        "My review\n\n" + CLEAN.title().replace("\nB", "\n,,\nB"),
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("2400", '"2,400"'),
    ],
)
def test_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_text(saved)
    assert ma.pool(tmp_path / "saved.csv").table.equals(ma.pool(tmp_path / "clean.csv").table)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace("C,0", "C,41"), "line 4: events is above total"),
        (CLEAN.replace("C,0", "C,"), "line 4: events"),
        (CLEAN.replace("C,0", "C,-1"), "line 4: events"),
        (CLEAN.replace("C,0", "C,0.5"), "line 4: events"),
        (CLEAN.replace("0,40", "0,0"), "line 4: total"),
        (CLEAN.replace("C,", "A,"), "line 4: study repeats"),
        (CLEAN + "Total,123,3440\n", "line 5: this row is the sum"),
        ("study,events\nA,1\nB,2\n", "no column named total"),
        ("study,events,total\nA,1,10\n", "from 2 to"),
        ("study,events,total\n", "from 2 to"),
    ],
)
def test_a_bad_table_gets_one_sentence(text, named, cli, tmp_path):
    (tmp_path / "studies.csv").write_text(text)
    run = cli("pool", tmp_path / "studies.csv")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert "studies.csv" in run.err and named in run.err


FORMS = {
    "polars": lambda frame: pl.from_pandas(frame),
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "indexed": lambda frame: frame.set_index("study"),
    "floats": lambda frame: frame.astype({"events": float, "total": float}),
    "open text": lambda frame: io.StringIO(frame.to_csv()),
    "gzip": lambda frame: io.BytesIO(gzip.compress(frame.to_csv().encode())),
    "zip": lambda frame: io.BytesIO(made_up.zipped(frame.to_csv())),
    "parquet": lambda frame: io.BytesIO(frame.to_parquet()),
    "workbook": lambda frame: io.BytesIO(made_up.workbook([list(frame), *frame.values.tolist()])),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_container_gives_the_same_studies(form):
    table = ma.pool(FORMS[form](pd.read_csv(io.StringIO(CLEAN))), "ml").table
    rows = table[table["kind"] == "study"][["study", "events", "total"]].to_numpy().tolist()
    assert rows == [["A", 52, 1000], ["B", 71, 2400], ["C", 0, 40]]


def test_columns_that_could_matter_are_asked_about_together(cli, tmp_path):
    path = tmp_path / "studies.csv"
    path.write_text("study,events,n,Kept in,year\nA,5,100,yes,2001\nB,7,200,no,2002\n")
    run = cli("pool", path)
    answers = ["--columns total=n", "--columns 'ignore=Kept in'"]
    assert run.status == 2 and all(words in run.err for words in answers)
    assert "year" not in run.err
    assert cli("pool", path, *shlex.split(" ".join(answers))).status == 0
    pooled = ma.pool(path, columns={"total": "n", "ignore": "kept in"})
    assert pooled.table["total"].tolist()[:3] == [100, 200, 300]
    assert "Not read: Kept in and year." in pooled.notes[-1]


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ("size=total", "cannot set 'size'"),
        ("total=n", "no column 'n'"),
        ("total=events", "no column named events"),
        ("total=total,events=total", "two roles"),
        ("encoding=klingon", "no encoding"),
    ],
)
def test_a_faulty_answer_is_refused(columns, named):
    with pytest.raises(ma.InputError, match=named):
        ma.pool(io.StringIO(CLEAN), columns=columns)


def test_two_sheets_of_studies_are_a_question(tmp_path):
    path = tmp_path / "studies.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Our review"]}).to_excel(book, sheet_name="Cover")
        studies([(1, 10), (2, 10)]).to_excel(book, sheet_name="Adults")
        studies([(3, 10), (4, 10)]).to_excel(book, sheet_name="Children")
    with pytest.raises(ma.InputError, match="Add --columns sheet=Adults or --columns sheet=Child"):
        ma.pool(path)
    assert ma.pool(path, columns="sheet=Children").table["events"].tolist()[:2] == [3, 4]


def test_a_dataframe_with_a_fraction_is_refused():
    with pytest.raises(ma.InputError, match="row 2: events"):
        ma.pool(studies([(1, 2000), (1.234, 2000)]))


def test_the_forest_plot_names_every_row(cli, tmp_path):
    (tmp_path / "studies.csv").write_text(CLEAN.replace("A,", r"$\oops$,"))
    run = cli("pool", tmp_path / "studies.csv", "--leave-one-out", "--out", tmp_path / "forest.svg")
    assert run.status == 0
    drawn = (tmp_path / "forest.svg").read_text()
    assert all(label in drawn for label in ("oops", "Pooled", "A new setting", "Without C"))


def test_the_direct_draws_have_the_posterior_of_the_pymc_model():
    import pymc as pm

    studies = pd.DataFrame(
        {"study": [*"ABCD"], "events": [0, 9, 30, 14], "total": [40, 300, 420, 90]}
    )
    pooled = ma.pool(studies, "bayes")
    with pooled.pymc_model():
        sampled = pm.sample(4000, chains=2, target_accept=0.95, random_seed=1, progressbar=False)
        replicated = pm.sample_posterior_predictive(sampled, random_seed=1, progressbar=False)
    mean, tau = (sampled["posterior"][name].to_numpy() for name in ("mean", "tau"))
    assert pooled.logit_mean == pytest.approx(np.median(mean), abs=0.07)
    assert pooled.logit_se == pytest.approx(mean.std(), rel=0.12)
    assert pooled.tau2**0.5 == pytest.approx(np.median(tau), rel=0.08)
    assert list(replicated["posterior_predictive"]["events"]["study"]) == [*"ABCD"]
