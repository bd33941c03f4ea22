"""No result depends on how the rows are cut into blocks."""

from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Held, merge
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.planted import Planted
from ngca_cli.tables import source
from tests.truth import autoregressive, gaussian


def in_pieces(summarize, values, cuts=(0, 1, 130, 131, 800, None)):
    block = Held.of(values).block
    return reduce(merge, (summarize(block.take(slice(*ends))) for ends in pairwise(cuts)))


def test_moments_merge_exactly_despite_an_offset():
    x = gaussian(1000, 3) + 1e8
    merged = in_pieces(lambda block: Moments.of(block.values), x)
    np.testing.assert_allclose(merged.covariance, np.cov((x - 1e8).T), atol=1e-7)


def test_row_sums_merge():
    y = gaussian(1000, 3)
    merged, whole = in_pieces(RowSums.of, y), Held.of(y).fold(RowSums.of)
    np.testing.assert_allclose(merged.phi.matrix, whole.phi.matrix)
    np.testing.assert_allclose(merged.column_powers, whole.column_powers)
    np.testing.assert_array_equal(merged.extremes.rows.numbers, whole.extremes.rows.numbers)


def test_samples_follow_the_seed_and_cover_the_table():
    x = gaussian(20_000, 1)
    drawn = sampling.joined(in_pieces(lambda block: sampling.draw(block, 0.1, 3), x)).numbers
    np.testing.assert_array_equal(drawn, sampling.draw(Held.of(x).block, 0.1, 3)[0].numbers)
    np.testing.assert_allclose(np.histogram(drawn, 4, (0, 20_000))[0], 500, rtol=0.15)
    assert len(np.intersect1d(drawn, sampling.draw(Held.of(x).block, 0.1, 4)[0].numbers)) < 300


@pytest.mark.parametrize(
    ("analyse", "table"),
    [
        (lambda x: ngca.rpca(x).basis, Planted.of("bimodal", 4).table(12_000)),
        (lambda x: ngca.gaussian_test(x).p_value, gaussian(12_000, 4)),
        (lambda x: ngca.gaussian_test(x, serial=True).p_value, autoregressive(3000, 3, np.random.default_rng(0))),
        (lambda x: ngca.projector_ci(x, 1).radius_squared, gaussian(12_000, 3) * [3, 2, 1]),
    ],
)
def test_results_do_not_depend_on_the_block_size(analyse, table, monkeypatch):
    whole = analyse(table)
    monkeypatch.setattr(source, "MEGABYTE", 3000)
    np.testing.assert_allclose(analyse(table), whole, rtol=1e-3, atol=1e-5)
