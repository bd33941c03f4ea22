import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, invwishart

import ngca_cli as ngca
from ngca_cli.numerics.linalg import projector_distance
from ngca_cli.numerics.projectors.invariance import _chi_square_sum_tail
from ngca_cli.options.projector_options import METHODS
from tests.benchmarks.projector_quality import truth_in_loadings, turn
from tests.truth import SPECTRUM, correlation_axes, covers, gaussian, with_spectrum


def tables(law, count, n=600):
    return (with_spectrum(law, n, np.random.default_rng(seed)) for seed in range(count))


@pytest.fixture(scope="module")
def x():
    return next(tables("gaussian", 1))[0]


@pytest.mark.parametrize("law", ["gaussian", "student-5"])
def test_sets_and_intervals_cover(law):
    found = [(ngca.projector_ci(x, (1, 2), draws=400, seed=k), axes) for k, (x, axes) in enumerate(tables(law, 150))]
    axes = found[0][1]
    assert 0.91 <= np.mean([covers(result, axes) for result, _ in found]) < 1
    ideal = np.quantile([projector_distance(result.basis, axes[:2]) for result, _ in found], 0.95)
    assert np.median([result.radius_squared for result, _ in found]) < 1.3 * ideal
    shares = np.array([[(column.low, column.high) for column in result.column_shares] for result, _ in found])
    values = np.array([result.eigenvalue_intervals for result, _ in found])
    for intervals, truth in ((shares, np.sum(axes[:2] ** 2, axis=0)), (values, SPECTRUM)):
        assert 0.91 < np.mean((intervals[..., 0] <= truth) & (truth <= intervals[..., 1])) < 0.99


@pytest.mark.parametrize("method", METHODS)
def test_standardized_sets_allow_for_the_estimated_scales(method):
    found = [
        (ngca.projector_ci(x * np.geomspace(1, 1e5, 8), 1, standardize=True, method=method, draws=99, seed=k), axes)
        for k, (x, axes) in enumerate(tables("gaussian", 100, n=1000))
    ]
    truth = correlation_axes(found[0][1])
    ideal = np.quantile([projector_distance(result.basis, truth[:1]) for result, _ in found], 0.95)
    assert np.mean([covers(result, truth) for result, _ in found]) >= 0.9
    assert np.median([result.radius_squared for result, _ in found]) == pytest.approx(ideal, rel=0.35)


@pytest.mark.parametrize(("components", "prior"), [((1, 2), (0, 1)), ((2, 2), (300, 50)), ((3, 8), (0, 1))])
def test_wishart_agrees_with_scipy(x, components, prior):
    (n, p), block = x.shape, slice(components[0] - 1, components[1])
    result = ngca.projector_ci(x, components, method="wishart", prior_g=prior[0], prior_b=prior[1], draws=8000)
    draws = invwishart(n + p + prior[1] - 1, prior[0] * np.eye(p) + n * np.cov(x.T, bias=True), seed=0).rvs(8000)
    overlaps = result.basis @ np.linalg.eigh(draws)[1][:, :, ::-1][:, :, block]
    distances = 2 * (len(result.basis) - np.sum(overlaps**2, axis=(1, 2)))
    assert result.radius_squared == pytest.approx(np.quantile(distances, 0.95), rel=0.06)


def test_asymptotic_is_equation_2_1():
    result = ngca.projector_ci(gaussian(500, 2) * [3, 1], 1, method="asymptotic")
    first, second = result.eigenvalues
    assert result.radius_squared == pytest.approx(2 * first * second / (first - second) ** 2 * 3.8415 / 500, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_scaling_all_the_data_changes_nothing(x, method):
    plain, tiny = (ngca.projector_ci(table, (1, 2), method=method, draws=200) for table in (x, x * 1e-4))
    assert tiny.radius_squared == pytest.approx(plain.radius_squared, rel=1e-6)
    np.testing.assert_allclose(tiny.basis, plain.basis, atol=1e-9)
    np.testing.assert_allclose(plain.basis @ plain.basis.T, np.eye(2), atol=1e-12)


def test_gaussian_methods_are_flagged_on_heavy_tails_only(x):
    heavy = next(tables("student-5", 1, n=3000))[0]
    for table, flagged in ((x, False), (heavy, True)):
        notes = ngca.projector_ci(table, (1, 2), method="wishart").notes
        assert any("too small" in note for note in notes) == flagged


def test_a_tie_at_the_edge_is_never_confident():
    results = [ngca.projector_ci(gaussian(500, 4, seed) * [4, 2, 2, 1], (1, 2), draws=99) for seed in range(100)]
    tied = [result for result in results if not result.separated]
    assert len(tied) >= 96
    assert {(result.max_angle_degrees, result.radius_squared, result.check.passed) for result in tied} == {
        (90, 4, False)
    }
    assert {tuple(result.suggested_components) for result in tied} == {(1, 3)}
    assert [cut.separated for cut in tied[0].cuts] == [True, False, True]


def test_a_component_made_by_one_row_is_not_separated():
    x = gaussian(500, 4)
    x[0] = 1e4
    assert not ngca.projector_ci(x, 1).separated
    assert not ngca.projector_ci(x, 1, standardize=True).separated


def test_the_clearest_leading_block_is_chosen():
    result = ngca.projector_ci(gaussian(500, 6) * [5, 5, 4.5, 1, 1, 1])
    assert result.components == [1, 3]
    assert any("Chose components 1-3" in note for note in result.notes)


def test_drift_check_holds_its_false_alarm_rate_on_heavy_tails():
    results = [ngca.projector_ci(x, (1, 2), draws=99) for x, _ in tables("student-5", 150, n=1000)]
    later = (with_spectrum("student-5", 2500, np.random.default_rng([1, seed]))[0] for seed in range(150))
    p_values = [
        ngca.projector_ci(x, reference=old, draws=400).drift.p_value for x, old in zip(later, results, strict=True)
    ]
    p_values = [p_value for p_value in p_values if p_value is not None]
    assert len(p_values) > 140
    assert np.mean(np.less_equal(p_values, 0.05)) <= 0.08
    assert 0.4 < np.mean(p_values) < 0.6


def test_drift_is_found_and_columns_are_matched_by_name(x):
    frame = pd.DataFrame(x).add_prefix("c")
    before = ngca.projector_ci(frame, (1, 2))
    same = ngca.projector_ci(frame.iloc[:, ::-1].assign(extra=gaussian(600, 1)), reference=before)
    moved = ngca.projector_ci(frame.assign(c0=3 * frame.c0), reference=before)
    assert same.drift.distance_squared == pytest.approx(0, abs=1e-20)
    assert (same.check.passed, moved.check.passed, moved.drift.drifted) == (True, False, True)
    with pytest.raises(ngca.NgcaError, match="c3"):
        ngca.projector_ci(frame.drop(columns="c3"), reference=before)


def test_a_plain_basis_is_taken_as_exact():
    x, axes = next(tables("gaussian", 1))
    result = ngca.projector_ci(x, reference=[[1, 1], [0, 3]] @ axes[:2])
    assert result.drift.reference_is_exact
    assert result.drift.distance_squared == pytest.approx(projector_distance(result.basis, axes[:2]))
    assert result.drift.drifted == (not covers(result, axes))


def test_coverage_summary_shows_where_the_published_posterior_fails():
    x = gaussian(800, 5) * [4, 1, 1, 1, 1]
    summary = ngca.projector_ci(x, 1, coverage=True, coverage_tables=30).coverage
    at_95 = {(one.law, one.method): one.coverage for one in summary if one.level == 0.95}
    assert len(at_95) == 16
    assert min(rate for (_, method), rate in at_95.items() if method == "calibrated") > 0.8
    assert at_95["student-5", "wishart"] < 0.8 < at_95["gaussian", "wishart"]


def test_radius_after_a_reduction_allows_for_the_components_left_out():
    spectrum = np.r_[60, 30, np.ones(148)]
    found = [with_spectrum("gaussian", 100, np.random.default_rng(seed), spectrum) for seed in range(20)]
    assert sum(covers(ngca.projector_ci(x, (1, 2), pca=6, draws=200), axes) for x, axes in found) >= 17


@pytest.mark.parametrize(("n", "large", "small"), [(200, 49, 1), (60, 39, 1), (200, 20, 5)])
def test_sets_cover_when_many_components_lie_above_the_gap(n, large, small):
    scales, p = np.r_[np.ones(large), np.full(small, 0.03)], large + small
    results = [ngca.projector_ci(gaussian(n, p, k) * scales, (large + 1, p), draws=99, seed=k) for k in range(60)]
    assert np.mean([result.separated and covers(result, np.eye(p)) for result in results]) >= 0.85
    assert np.median([result.max_angle_degrees for result in results]) < 10


def test_independent_columns_are_not_separated_in_a_tiny_standardized_table():
    results = [ngca.projector_ci(gaussian(9, 2, seed), 1, standardize=True, draws=19) for seed in range(200)]
    assert np.mean([result.separated for result in results]) <= 0.03


def test_the_whole_space_is_known_exactly(x):
    result = ngca.projector_ci(x, (1, 8), coverage=True)
    assert (result.separated, result.radius_squared, result.coverage) == (True, 0, None)
    assert [column.low for column in result.column_shares] == pytest.approx([1] * 8)


def test_a_chosen_block_covers_on_a_slowly_falling_spectrum():
    found = [with_spectrum("gaussian", 500, np.random.default_rng(seed), 0.8 ** np.arange(10)) for seed in range(150)]
    results = [ngca.projector_ci(x, draws=199, seed=k) for k, (x, _) in enumerate(found)]
    assert np.mean([result.separated for result in results]) > 0.9
    assert np.mean([covers(result, found[0][1]) for result in results]) >= 0.95


@pytest.mark.parametrize("standardize", [False, True])
def test_loading_intervals_cover(standardize):
    covered = []
    for k, (x, axes) in enumerate(tables("gaussian", 100, n=800)):
        result = ngca.projector_ci(x, (1, 2), standardize=standardize, draws=199, seed=k)
        covered += truth_in_loadings(result, correlation_axes(axes) if standardize else axes)
    assert len(covered) > 1200
    assert 0.93 <= np.mean(covered) <= 0.98


def test_loading_intervals_after_a_reduction_allow_for_the_components_left_out():
    found = [with_spectrum("gaussian", 150, np.random.default_rng(k), np.r_[90, 30, np.ones(58)]) for k in range(20)]
    covered = [truth_in_loadings(ngca.projector_ci(x, (1, 2), pca=4, draws=199), axes) for x, axes in found]
    assert 0.92 <= np.mean(np.concatenate(covered)) <= 0.99


def test_only_components_apart_from_both_neighbours_have_loading_intervals(cli, csv):
    name = csv(gaussian(800, 5) * [6, 3, 3, 1, 1])
    result = cli("projector-ci", name, "--components", "1-3", "--json", "-").json
    assert [one["component"] for one in result["loading_intervals"]] == [1] * 5
    assert [one["estimate"] for one in result["loading_intervals"]] == result["basis"][0]
    first = result["loading_intervals"][0]
    assert f"{first['low']:+.3f} to {first['high']:+.3f}" in cli("projector-ci", name, "--components", "1-3").out


def test_a_robust_set_covers_the_clean_subspace():
    covered = []
    for k, (x, axes) in enumerate(tables("gaussian", 40)):
        x[::20] = 25 * gaussian(30, 8, k + 100)
        result = ngca.projector_ci(x, (1, 2), robust=True, draws=199, seed=k)
        assert set(result.outliers.rows) >= set(range(1, 600, 20))
        assert result.max_angle_degrees < 10
        covered.append(covers(result, axes))
    assert sum(covered) >= 36


def with_wild_row(x):
    wild = x.copy()
    wild[76, 4] = 500
    return wild


@pytest.mark.parametrize("options", [{}, {"components": (1, 2)}, {"components": (1, 2), "standardize": True}])
def test_a_wild_row_in_the_baseline_is_named_and_nothing_passes(x, options):
    before = ngca.projector_ci(with_wild_row(x), **options)
    assert before.dominant_rows == [77]
    assert any("row 77" in note and "--robust" in note for note in before.notes)
    result = ngca.projector_ci(x, reference=before)
    assert (result.drift.p_value, result.drift.drifted, result.check.passed) == (None, None, False)
    assert "row 77" in result.check.message
    assert "Drift could not be tested" in str(result)
    assert ngca.projector_ci(x, reference=ngca.projector_ci(with_wild_row(x), robust=True, **options)).check


def test_a_schema_1_baseline_with_a_wild_row_is_not_told_as_drift(x, tmp_path):
    saved = json.loads(ngca.projector_ci(with_wild_row(x), (1, 3)).to_json())
    older = {key: saved[key] for key in saved.keys() - {"dominant_rows", "outliers", "loading_intervals"}}
    older |= {"schema_version": 1, "separated": True, "expected_distance_squared": 0.01, "notes": []}
    (tmp_path / "older.json").write_text(json.dumps(older))
    assert "wild row" in ngca.projector_ci(x, reference=tmp_path / "older.json").drift.untested_because


def test_a_reference_that_is_not_separated_never_passes():
    x = gaussian(500, 4) * [4, 2, 2, 1]
    result = ngca.projector_ci(x, reference=ngca.projector_ci(x, (1, 2)))
    assert (result.drift.p_value, result.check.passed) == (None, False)
    assert "--components 1-3" in result.check.message


def test_a_clean_batch_needs_no_gap_of_its_own(x):
    before = ngca.projector_ci(x, (1, 2))
    batches = (with_spectrum("gaussian", 30, np.random.default_rng([2, seed]))[0] for seed in range(60))
    results = [ngca.projector_ci(batch, reference=before, draws=19) for batch in batches]
    assert np.mean([result.separated for result in results]) < 0.5
    assert np.mean([result.check.passed for result in results]) >= 0.9


def test_a_wild_row_in_the_batch_neither_makes_nor_hides_drift(x):
    before, (batch, axes) = ngca.projector_ci(x, (1, 2)), with_spectrum("gaussian", 2000, np.random.default_rng(1))
    turned = [with_wild_row(batch @ turn(axes[0], axes[7], degrees)) for degrees in (0, 25)]
    assert [ngca.projector_ci(table, reference=before).drift.drifted for table in turned] == [False, True]


def test_a_subspace_that_is_invariant_but_no_longer_leads_has_drifted():
    result = ngca.projector_ci(gaussian(1000, 4) * [1, 3, 3, 1], reference=np.eye(4)[:1])
    assert (result.separated, result.drift.drifted) == (False, True)


@pytest.mark.parametrize("freedom", [1, 6, 200])
def test_the_saddlepoint_gives_chi_square_tails(freedom):
    tails = [0.9, chi2.sf(freedom, freedom), 0.05, 1e-6]
    found = [_chi_square_sum_tail(np.full(freedom, 3.0), 3 * chi2.isf(tail, freedom)) for tail in tails]
    np.testing.assert_allclose(found, tails, rtol=0.1)
