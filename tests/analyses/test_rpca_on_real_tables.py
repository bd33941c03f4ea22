"""`rpca` where the paper's model fails: real tables, dirt, shared tails, few rows and series."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import sawtooth, square

import ngca_cli as ngca
from ngca_cli.numerics.planted import Planted
from tests.conftest import ROOT
from tests.truth import FLAWS, angle_between, autoregressive, gaussian, misplaced, rotation, rpca_covers


@pytest.fixture(scope="module")
def penguins():
    return pd.read_csv(ROOT / "sample_data/penguins.csv").drop(columns=["year", "sex"]).dropna()


@pytest.mark.parametrize("options", [{}, {"dim": 2}, {"seed": 3}])
@pytest.mark.parametrize(("name", "label"), [("iris", "species"), ("wine", "cultivar"), ("penguins", "species")])
def test_the_first_two_directions_show_the_groups(request, name, label, options):
    table = request.getfixturevalue(name)
    result = ngca.rpca(table, **options)
    assert misplaced(result.transform(table).to_numpy()[:, :2], table[label]) <= 0.06
    assert result.converged


@pytest.mark.parametrize("name", ["iris", "wine", "penguins"])
def test_another_seed_stays_within_the_stated_angle(request, name):
    table = request.getfixturevalue(name)
    first, *others = (ngca.rpca(table, dim=2, seed=seed) for seed in range(4))
    assert first.max_angle_degrees < 60
    assert max(angle_between(first.transform(table), one.transform(table)) for one in others) < first.max_angle_degrees


def test_groups_lead_though_noise_is_less_gaussian():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1500)
    x = np.c_[4.5 * np.eye(3)[labels] + gaussian(1500, 3), rng.lognormal(size=(1500, 12))]
    result = ngca.rpca(x)
    assert misplaced(result.transform(x)[:, :2], labels) < 0.01
    assert result.directions[1].max_angle_degrees < 25
    assert result.max_angle_degrees == 90


def test_a_flag_is_no_grouping():
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(rng.choice([-2.5, 2.5], 800)), rng.integers(2, size=800), rng.integers(5, size=800)]
    shapes = [direction.shape for direction in ngca.rpca(np.c_[x, gaussian(800, 3)]).directions]
    assert shapes == ["clusters", "discrete", "discrete"]


def test_rival_directions_get_no_angle():
    """Twelve like sources, of which any two are as good as any others."""
    rng = np.random.default_rng(0)
    assert ngca.rpca(rng.random((3000, 12)) @ rotation(12, rng), dim=2).max_angle_degrees == 90


def test_many_sources_are_sharpened_on_all_rows():
    rng = np.random.default_rng(0)
    sources = rng.gamma(2, size=(60_000, 14))
    x = sources @ rotation(14, rng)
    correlations = np.corrcoef(ngca.rpca(x).transform(x).T, sources.T)[:10, 10:]
    assert np.abs(correlations).max(axis=1).min() > 0.999


@pytest.mark.parametrize("model", ["bimodal", "exponential"])
@pytest.mark.parametrize("flaw", FLAWS)
def test_dirt_moves_neither_the_count_nor_the_span(model, flaw):
    planted = Planted.of(model, 10)
    clean = planted.table(2000)
    dirty = FLAWS[flaw](clean.copy(), planted, np.random.default_rng(1))
    result = ngca.rpca(dirty)
    assert result.dimension == 2
    assert planted.error(result.basis) < 3 * planted.error(ngca.rpca(clean).basis)
    if flaw == "heavy noise":
        assert result.shared_tails_p_value < 1e-6
    else:
        changed = 1 + np.flatnonzero(np.any(dirty != clean, axis=1))
        assert len(np.setxor1d(result.outliers.rows, changed)) <= len(changed) // 20


@pytest.mark.parametrize("model", ["exponential", "radial-laplace", "outliers"])
def test_rows_far_along_a_shared_direction_stay_signal(model):
    x = Planted.of(model, 6).table(3000)
    assert ngca.gaussian_test(x).extreme_rows[0].score > 6
    assert ngca.rpca(x).outliers.rows == []


@pytest.mark.parametrize(("n", "p"), [(1000, 3), (2000, 15), (30_000, 6)])
def test_shared_heavy_tails_are_one_finding(n, p):
    tables = (gaussian(n, p, k) / np.sqrt(np.random.default_rng([1, k]).chisquare(4, (n, 1))) for k in range(8))
    results = [ngca.rpca(x) for x in tables]
    assert sum(result.dimension for result in results) <= 1
    assert all(result.shared_tails_p_value < 1e-4 for result in results)
    assert "share heavy tails" in str(min(results, key=lambda result: result.dimension))


@pytest.mark.parametrize(("n", "p"), [(300, 30), (1000, 100)])
def test_what_one_histogram_shows_needs_no_more_rows(n, p):
    x = gaussian(n, p) + gaussian(n, 1, seed=1)
    x[:, 5] = np.random.default_rng(2).random(n)
    result = ngca.rpca(x)
    assert (result.dimension, result.directions[0].shape) == (1, "light tails")
    assert result.loadings[0, 5] > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_each_p_value_belongs_to_its_direction(seed):
    """The first direction shows more in the bulk, and the second is far more certain.

    Mixed, so that both are judged as searched: a column has a sharper bound, which cannot be compared with that.
    """
    rng = np.random.default_rng(seed)
    x = np.c_[rng.normal(rng.choice([-1.3, 1.3], 1000)), 12 * (np.arange(1000) % 50 == 0), np.zeros((1000, 2))]
    x[:, 1:] += rng.standard_normal((1000, 3))
    x = rng.permutation(x)
    mixed = x @ rotation(4, rng)
    result = ngca.rpca(mixed)
    assert np.abs(np.corrcoef(result.transform(mixed).T, x.T)[:2, 2:]).argmax(axis=1).tolist() == [0, 1]
    assert result.directions[1].shape == "outliers"
    assert result.directions[1].p_value < 1e-6 * result.directions[0].p_value


def test_the_inverse_gives_the_part_that_the_scores_explain(iris):
    result, x = ngca.rpca(iris), iris.iloc[:, :4].to_numpy()
    design = np.c_[np.ones(150), result.transform(x)]
    np.testing.assert_allclose(result.inverse_transform(design[:, 1:]), design @ np.linalg.lstsq(design, x)[0])


@pytest.mark.parametrize("seed", range(3))
def test_waves_come_back_from_dependent_noise(seed):
    rng, t = np.random.default_rng(seed), 2 * np.pi * np.arange(2000)
    waves = np.c_[square(t / 410), sawtooth(t / 23.3)]
    x = np.c_[waves, autoregressive(2000, 4, rng)] @ rotation(6, rng)
    result = ngca.rpca(x)
    assert (result.input.serial, result.dimension) == (True, 2)
    assert np.abs(np.corrcoef(result.transform(x).T, waves.T)[:2, 2:]).max(axis=0).min() > 0.99


def test_a_weak_smooth_signal_gets_no_radius_from_a_false_cusp():
    known = [Planted.of("radial-laplace", 30, seed) for seed in range(30)]
    assert sum(rpca_covers(ngca.rpca(one.table(2000), dim=2), one) for one in known) >= 29
