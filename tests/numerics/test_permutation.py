"""The tails that stand in for permutations, against exact laws."""

import numpy as np
import pytest
from scipy import stats

from ngca_cli.numerics.drift.permutation import log_count_tails, log_score_tail
from ngca_cli.numerics.drift.persistence import correlation_time
from ngca_cli.numerics.drift.verdicts import _least_differences
from tests.benchmarks.drift_quality import autoregression


@pytest.mark.parametrize(("baseline", "new", "pooled"), [(20, 20, 15), (3000, 1000, 60), (10**7, 20, 10**5)])
def test_the_bound_on_fishers_test_is_safe_and_tight(baseline, new, pooled):
    law, inside = stats.hypergeom(baseline + new, pooled, new), np.arange(min(pooled, new) + 1)
    exact = np.minimum(2 * np.minimum(law.cdf(inside), law.sf(inside - 1)), 1)
    bound = np.exp(log_count_tails(np.array([pooled - inside, inside], float), np.array([baseline, new], float)))
    assert np.all(bound >= exact * (1 - 1e-6))
    assert np.all(bound[exact < 0.001] <= 1.1 * exact[exact < 0.001])


@pytest.mark.parametrize("lead", [6, 10, 14])
def test_the_saddlepoint_gives_wilcoxons_exact_tail(lead):
    ranks = np.arange(40)
    new = np.r_[ranks[40 - lead :], ranks[: 40 - lead : 2][lead - 20 :]]
    is_new = np.isin(ranks, new)
    exact = stats.mannwhitneyu(ranks[is_new], ranks[~is_new], method="exact").pvalue
    assert np.exp(log_score_tail(np.array([~is_new, is_new], float), ranks + 0.0)) == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("hits", [2, 3, 6, 20])
def test_the_saddlepoint_is_safe_for_a_rare_flag(hits):
    counts = np.array([[2970, 30], [20 - hits, hits]], float)
    exact = stats.hypergeom.sf(hits - 1, 3020, 30 + hits, 20)
    assert np.exp(log_score_tail(counts, np.array([0.0, 1]))) >= exact


def test_the_least_difference_is_newcombes():
    """56/70 against 48/80, which statsmodels' `confint_proportions_2indep` puts at 0.0524 to 0.3339."""
    least = _least_differences(np.array([[48 / 80], [56 / 70]]), np.array([[80.0], [70]]), 1.96)
    assert least == pytest.approx(0.0524, abs=1e-4)


@pytest.mark.parametrize("rho", [0, 0.9])
def test_the_correlation_time_is_sheppards_with_a_little_to_spare(rho):
    theory = 1 + 4 / np.pi * np.arcsin(rho ** np.arange(1, 500)).sum()
    found = correlation_time(autoregression(rho)(50_000, np.random.default_rng(0))[:, 0])
    assert theory <= found <= 1.5 * theory
