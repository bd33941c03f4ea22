import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ngca_cli as ngca
from ngca_cli.numerics.covariance.row_order import row_order
from ngca_cli.numerics.planted import Planted
from tests.conftest import ROOT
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
    assert np.mean([not ngca.gaussian_test(x).gaussian for x in series(100)]) <= 0.09
    assert np.mean([ngca.rpca(x).dimension > 0 for x in series(100)]) <= 0.09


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


def mixed(rng, *columns):
    x = np.column_stack(columns)
    return x @ rng.standard_normal((x.shape[1],) * 2)


def groups(rng, count, rows):
    return np.repeat(2 * rng.standard_normal((count, 5)), rows, axis=0) + rng.standard_normal((count * rows, 5))


def sorted_by(x, *keys):
    return x[np.lexsort([key(x) for key in keys[::-1]])]


TIME = np.arange(1000)
SERIES = {
    "weak": lambda rng: autoregressive(600, 6, rng, 0.2),
    "nearly a walk": lambda rng: autoregressive(300, 2, rng, 0.99),
    "negative": lambda rng: autoregressive(300, 3, rng, -0.5),
    "one hidden direction": lambda rng: mixed(rng, autoregressive(600, 1, rng, 0.6), rng.standard_normal((600, 9))),
    "a period of four": lambda rng: lfilter([1], [1, 0, 0.8], rng.standard_normal((500, 3)), axis=0),
    "slow, in noise": lambda rng: autoregressive(1000, 3, rng, 0.98) + rng.standard_normal((1000, 3)),
    "with its times": lambda rng: np.c_[rng.random(600).cumsum(), autoregressive(600, 4, rng, 0.3)],
    "a square wave": lambda rng: mixed(rng, TIME // 200 % 2, autoregressive(1000, 3, rng, 0.5)),
    "wide": lambda rng: autoregressive(200, 100, rng, 0.5),
}
SORTED = {
    "by a column": lambda rng: sorted_by(mixed(rng, *rng.exponential(size=(4, 600))), lambda x: -x[:, 2]),
    "by their total": lambda rng: sorted_by(rng.standard_normal((600, 4)), lambda x: x.sum(axis=1)),
    "by all columns": lambda rng: np.unique(mixed(rng, *rng.standard_normal((4, 600))).round(), axis=0),
    "by two groups": lambda rng: groups(rng, 2, 200),
    "by forty groups": lambda rng: groups(rng, 40, 12),
    "by group and column": lambda rng: sorted_by(groups(rng, 4, 250), lambda x: TIME // 250, lambda x: x[:, 0]),
    "groups in turn": lambda rng: sorted_by(groups(rng, 4, 250), lambda x: TIME % 250),
}


@pytest.mark.parametrize("name", SERIES | SORTED)
def test_series_are_told_from_sorted_tables(name):
    orders = [row_order((SERIES | SORTED)[name](np.random.default_rng(seed))) for seed in range(10)]
    assert orders.count("series" if name in SERIES else "sorted") >= 9


@pytest.mark.parametrize("change", [lambda x: x, np.exp, np.sign])
def test_independent_rows_are_seldom_taken_for_a_series(change):
    assert [row_order(change(gaussian(300, 4, seed))) for seed in range(200)].count("series") <= 2


@pytest.mark.parametrize("name", ["iris", "wine", "penguins"])
def test_the_sample_tables_are_only_sorted(name, cli):
    result = cli("projector-ci", ROOT / f"sample_data/{name}.csv", "--json", "-").json
    assert not result["input"]["serial"]
    assert any("--serial overrules" in note for note in result["notes"])


def test_dependence_too_slow_for_the_first_rows_shows_in_the_sample():
    x = gaussian(100_000, 2)
    x[6000:] += autoregressive(94_000, 2, np.random.default_rng(1), 0.999)
    assert ngca.projector_ci(x, draws=19).input.serial


@pytest.mark.parametrize("analyse", ANALYSES)
def test_an_awkward_series_is_no_error(analyse):
    x = next(series(1))
    few_rows, every_other = next(series(1, n=60, p=20)), np.where(np.arange(500)[:, None] % 2, np.nan, x)
    with_counter = np.c_[np.arange(500.0), x]
    assert [analyse(table).input.serial for table in (few_rows, every_other, with_counter)] == [True] * 3


def test_coverage_on_a_series_says_what_it_simulates():
    result = ngca.projector_ci(next(series(1, n=200, p=2)) * [5, 1], coverage=True, coverage_tables=10)
    assert result.input.serial
    assert any("simulates independent rows" in note for note in result.notes)


def test_interleaved_groups_are_each_their_own_series():
    frame = pd.DataFrame(np.stack([next(series(1)), gaussian(500, 4)], axis=1).reshape(1000, 4)).add_prefix("c")
    result = ngca.projector_ci(frame.assign(unit=["a", "b"] * 500), by="unit", draws=19)
    assert [group.input.serial for group in result.groups.values()] == [True, False]
