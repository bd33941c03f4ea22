"""Awkward numbers, through every analysis."""

import io
import itertools
import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ngca_cli as ngca
from tests.truth import gaussian

G = gaussian(500, 4)
SKEWED = np.c_[G[:, :3], np.exp(G[:, 3])] @ np.triu(np.ones((4, 4)))
every_analysis = pytest.mark.parametrize("analyse", [ngca.whiten, ngca.gaussian_test, ngca.rpca, ngca.projector_ci])


def figures_in(value):
    if isinstance(value, dict | list):
        return [
            figure for part in (value.values() if isinstance(value, dict) else value) for figure in figures_in(part)
        ]
    return [value] if isinstance(value, int | float) else []


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * [1e8, 1, 1, 1],
        lambda x: x + 1e8,
        lambda x: (x + 1e4).astype(np.float32),
        lambda x: x * 1e-12,
        lambda x: np.round(1000 * x).astype(int),
    ],
)
def test_scale_offset_and_type_change_no_verdict(change):
    assert ngca.gaussian_test(change(G)).p_value == pytest.approx(ngca.gaussian_test(G).p_value, abs=0.02)
    assert ngca.rpca(change(G)).dimension == 0
    np.testing.assert_allclose(ngca.rpca(change(SKEWED)).loadings, ngca.rpca(SKEWED).loadings, atol=0.01)


@every_analysis
def test_every_kind_of_table_gives_the_same_result(analyse, csv):
    frame = pd.DataFrame(SKEWED).add_prefix("c")
    results = [analyse(x) for x in (SKEWED, frame, pa.table(frame), csv(frame))]
    figures = [figures_in(json.loads(result.to_json())) for result in results]
    assert len(figures[0]) > 20
    for others in figures[1:]:
        np.testing.assert_allclose(others, figures[0], rtol=1e-4, atol=1e-6)


@every_analysis
def test_rank_is_judged_on_the_correlation_scale(analyse):
    assert analyse(G * [1e-5, 1, 3e4, 1]).input.rank == 4


@every_analysis
def test_constant_and_dependent_columns_are_named_and_left_out(analyse):
    frame = pd.DataFrame(G, columns=list("abde")).assign(fixed=0.1, copy=G[:, 2], c=G[:, 0] + G[:, 1])
    result = analyse(frame)
    assert {column.name: column.reason for column in result.input.skipped_columns} == {
        "fixed": "constant",
        "copy": "dependent on 'd'",
        "c": "dependent on 'a', 'b'",
    }
    assert (result.input.columns, result.input.rank) == (list("abde"), 4)
    np.testing.assert_allclose(result.mean, G.mean(axis=0))


@every_analysis
def test_rounding_noise_is_no_dimension(analyse):
    text = pd.DataFrame(G - G.mean(axis=1, keepdims=True)).to_csv(index=False, float_format="%.6g")
    assert analyse(pd.read_csv(io.StringIO(text))).input.rank == 3


@every_analysis
def test_one_column_works(analyse):
    result = analyse(G[:, 0])
    assert (result.input.rank, result.check.passed) == (1, True)


@every_analysis
@pytest.mark.parametrize("shape", [(2, 4), (1, 4), (20, 50)])
def test_too_few_rows_name_the_need_and_the_remedy(analyse, shape):
    with pytest.raises(ngca.NgcaError, match=rf"need at least \d+ and it has {shape[0]}.*--pca"):
        analyse(gaussian(*shape))


@every_analysis
@pytest.mark.parametrize("value", [np.inf, 1e200])
def test_unusable_values_name_their_column(analyse, value):
    x = G.copy()
    x[41, 2] = value
    with pytest.raises(ngca.NgcaError, match=r"row 42, column 'x3'" if value == np.inf else "'x3'"):
        analyse(x)


@pytest.mark.parametrize("analyse", [ngca.gaussian_test, ngca.rpca])
@pytest.mark.parametrize("column", [G[:, 3] > 0.5, G[:, 3].round()])
def test_a_discrete_column_explains_the_finding(analyse, column):
    result = analyse(np.c_[G[:, :3], column])
    assert result.check.passed == (len(set(column)) > 2)  # rounding by one deviation leaves the moments Gaussian
    assert any("'x4' is discrete" in note for note in result.notes)


@every_analysis
@pytest.mark.parametrize("spread", [1, 1e-3])
def test_a_row_of_sentinels_is_extreme_and_costs_no_rank(analyse, spread):
    x = G * spread
    x[76] = -9999999
    result = analyse(x)
    assert result.input.rank == 4
    if analyse is ngca.whiten:
        np.testing.assert_allclose(np.cov(result.transform(x).T), np.eye(4), atol=1e-4)
    elif analyse is not ngca.projector_ci:
        assert result.extreme_rows[0].row == 77


def test_a_column_whose_units_make_a_component_is_named():
    def is_noted(x, **options):
        return any("'x2'" in note and "--standardize" in note for note in ngca.projector_ci(x, **options).notes)

    assert is_noted(G * [1, 1000, 1, 1])
    assert not is_noted(G * [1, 1000, 1, 1], standardize=True)
    assert not is_noted(SKEWED)


@every_analysis
def test_rows_with_missing_cells_are_left_out_and_keep_their_numbers(analyse):
    x = G.copy()
    x[:3, 1], x[9] = np.nan, 5
    result = analyse(x)
    assert (result.input.rows_read, result.input.rows_used) == (500, 497)
    if analyse in (ngca.whiten, ngca.projector_ci):
        assert analyse(x, robust=True).outliers.rows == [10]
    else:
        assert result.extreme_rows[0].row == 10


@pytest.mark.parametrize(("n", "p"), [(80, 300), (80, 12_000), (2300, 2100)])
def test_pca_finds_clusters_in_a_wide_table(n, p):
    groups = np.arange(n) % 2
    x = gaussian(n, p) + np.outer(groups, gaussian(1, p, seed=1))
    result = ngca.rpca(x, pca=4)
    assert result.basis.shape == (1, p)
    scores = result.transform(x)[:, 0]
    assert abs(np.corrcoef(scores, groups)[0, 1]) > 0.98
    assert result.loadings[0, 7] == pytest.approx(np.corrcoef(scores, x[:, 7])[0, 1], abs=0.02)


@every_analysis
def test_pca_on_a_very_wide_table_forms_no_square_matrix(analyse):
    x = gaussian(40, 12_000)
    tracemalloc.start()
    result = analyse(x, pca=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.input.rank == 5
    assert peak < 12_000**2
    with pytest.raises(ngca.NgcaError, match=r"limit is 8,192.*--pca"):
        analyse(x)


@every_analysis
def test_a_fill_value_is_refused(analyse):
    x = G.copy()
    x[76] = 9.97e36
    with pytest.raises(ngca.NgcaError, match=r"row 77.*--missing"):
        analyse(x)


@every_analysis
@pytest.mark.parametrize(("levels", "factors"), [(2, 1), (2, 2), (2, 3), (2, 4), (3, 2)])
def test_a_balanced_design_gives_a_sound_result(analyse, levels, factors):
    design = np.tile(list(itertools.product(range(levels), repeat=factors)), (20, 1))
    result = analyse(np.random.default_rng(0).permutation(design))
    assert json.loads(result.to_json())["input"]["rank"] == factors
    if analyse is ngca.gaussian_test and levels == 2:
        assert result.effect_size == pytest.approx(np.sqrt(2 - 2 * np.sqrt(2 / np.pi)), abs=0.06)


@pytest.mark.parametrize(("n", "ones"), [(1000, 2), (12_000, 1), (30_000, 10)])
def test_a_rare_indicator_is_one_direction(n, ones):
    def with_indicators(seed, count):
        x = gaussian(n, 4, seed)
        x[:, :count] = 0
        x[100 + np.arange(count * ones), np.arange(count * ones) % count] = 1
        return x

    assert [ngca.rpca(with_indicators(seed, 1)).dimension for seed in range(5)].count(1) >= 4
    found = ngca.rpca(with_indicators(0, 2), dim=2, method="paper")
    assert np.sum(found.loadings[:, :2] ** 2) == pytest.approx(2, abs=0.02)


def significant(x, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(x)


SUM = np.c_[G, G[:, 0] + G[:, 1]]


@every_analysis
def test_a_rounded_sum_is_dependent(analyse, csv):
    result = analyse(csv(pd.DataFrame(SUM, columns=list("abdec")).round(2)))
    assert [(column.name, column.reason) for column in result.input.skipped_columns] == [
        ("c", "dependent on 'a', 'b' to the precision of the file")
    ]


@pytest.mark.parametrize(
    "x",
    [
        SUM.round(1),
        SUM.round(4),
        SUM[:40].round(2),
        (100 * SUM).round(),
        (20 * SUM).round() / 20,
        SUM.round(2).astype(np.float32),
        significant(50 * SUM, 4),
        np.c_[G, (G @ [1, -2, 0.3, 4]).round(2)],
        np.c_[5 * G, 9 * G[:, 0] + 32].round(1),
        (100 * np.random.default_rng(0).dirichlet([2] * 5, 500)).round(1),
    ],
)
def test_any_relation_under_any_rounding_is_dependent(x):
    assert ngca.whiten(x).input.rank == 4


@pytest.mark.parametrize(
    "x",
    [
        (SUM + 0.01 * gaussian(500, 5, 1)).round(2),
        SUM + 1e-4 * gaussian(500, 5, 1),
        SUM.round(2) + 0.1 * np.eye(500, 5, 4),
        np.c_[G[:, :3], G[:, 3] > 2, G[:, 3] > 2.2],
        np.c_[G[:, :3], (2 * G[:, 3]).round(), (2 * G[:, 3]).round() + (G[:, 0] > 1.5)],
        gaussian(52, 50).round(2),
    ],
    ids=["noise of one notch", "unrounded", "one row breaks it", "rare indicators", "scores", "nearly square"],
)
def test_distinct_columns_are_kept_however_alike(x):
    assert ngca.whiten(x).input.rank == x.shape[1]


@every_analysis
def test_scattered_empty_cells_are_named_with_the_columns_to_exclude(analyse):
    x = gaussian(1000, 30)
    x[np.random.default_rng(1).random(x.shape) < 0.2] = np.nan
    with pytest.raises(ngca.NgcaError, match="missing cells") as error:
        analyse(x)
    kept, names = re.search(r"keep (\d+) rows with --exclude (\S+)", str(error.value)).groups()
    assert analyse(x, exclude=names.split(",")).input.rows_used == int(kept) >= 500


@every_analysis
@pytest.mark.parametrize("column", [G[:, 1], 3 + G[:, 1], np.arange(500) == 499])
def test_a_tiny_column_is_refused_and_not_called_constant(analyse, column):
    with pytest.raises(ngca.NgcaError, match=r"'x2'.*rescale"):
        analyse(np.c_[G[:, 0], column * 1e-300])
