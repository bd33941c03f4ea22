import numpy as np
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.planted import Planted
from tests.truth import autoregressive, covers, gaussian, rpca_covers, with_spectrum

ANALYSES = [ngca.gaussian_test, ngca.rpca, ngca.projector_ci]


def series(count, n=500, p=4):
    return (autoregressive(n, p, np.random.default_rng(seed)) for seed in range(count))


@pytest.mark.parametrize("analyse", ANALYSES)
def test_the_data_decide_unless_overruled(analyse):
    x, plain = next(series(1)), gaussian(500, 4)
    results = [analyse(x), analyse(x, serial=False), analyse(plain), analyse(plain, serial=True)]
    assert [result.input.serial for result in results] == [True, False, False, True]
    assert [any("--no-serial" in note for note in result.notes) for result in results] == [True, False, False, False]


def test_false_alarms_are_nominal():
    assert np.mean([not ngca.gaussian_test(x, serial=False).gaussian for x in series(10)]) > 0.8
    assert np.mean([not ngca.gaussian_test(x, serial=True).gaussian for x in series(100)]) <= 0.09
    assert np.mean([ngca.rpca(x, serial=True).dimension > 0 for x in series(100)]) <= 0.09


def test_gaps_in_a_series_are_not_taken_for_jumps():
    x = next(series(1, n=4000))
    x[np.arange(4000) % 40 >= 30] = np.nan
    assert ngca.gaussian_test(x, serial=True).p_value > 0.01


@pytest.mark.parametrize("method", ["calibrated", "wishart", "bootstrap"])
def test_projector_sets_cover(method):
    tables = [with_spectrum(autoregressive, 3000, np.random.default_rng(seed), [9, 2, 1]) for seed in range(60)]
    results = [ngca.projector_ci(x, 1, serial=True, method=method, draws=199) for x, _ in tables]
    assert np.mean([covers(result, tables[0][1]) for result in results]) > 0.88
    assert np.median([result.max_angle_degrees for result in results]) < 6


def test_a_signal_in_dependent_noise_is_found_with_an_honest_radius():
    covered = []
    for seed, latent in enumerate(series(15, n=1500, p=5)):
        planted = Planted.of("exponential", 5, seed)
        latent[:, :2] = np.random.default_rng([1, seed]).exponential(size=(1500, 2))
        result = ngca.rpca(latent @ planted.mixing, dim=2, serial=True)
        assert planted.error(result.basis) < 0.02
        covered.append(rpca_covers(result, planted))
    np.testing.assert_allclose(np.cov(result.transform(latent @ planted.mixing).T), np.eye(2), atol=1e-10)
    assert sum(covered) >= 13


def test_a_table_sorted_by_group_keeps_its_power():
    x = gaussian(600, 5)
    x[300:, 0] += 5
    assert ngca.gaussian_test(x).p_value < 1e-6
    assert ngca.rpca(x).dimension == 1


def test_projector_sets_cover_when_a_correlation_wanders():
    def covered(seed):
        x, rng = gaussian(2000, 3, seed), np.random.default_rng([1, seed])
        x[:, 1] = np.repeat(rng.choice([-0.5, 0.5], 40), 50) * x[:, 0] + np.sqrt(0.75) * x[:, 1]
        return covers(ngca.projector_ci(x * [4, 2, 1], 1, serial=True, draws=199), np.eye(3))

    assert np.mean([covered(seed) for seed in range(60)]) >= 0.87
