"""A probe gives each row one number. These are built on the pooled sample, blind to which table a row is in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints, strips
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.drift.novelty import PARTNERS, ROWS_A_COLUMN, Novelty, partners, residual_weights, residuals
from ngca_cli.numerics.linalg import squared_norms

_PAIRED_COLUMNS = 200  # choosing partners costs the square of this
_CHOOSING_ROWS, _CHOOSING_BINS = 4000, 6  # enough to rank the partners of a column
_ROWS_A_CELL, _MOST_BINS, _MOST_CODES = 20, 24, 64  # of the grid over a pair of columns
_COMPONENTS = 3  # a group shows in the leading ones, and the clusters see the rest
_CLUSTERED_COMPONENTS, _CLUSTERS, _LLOYD_STEPS = 10, (8, 32), 3  # groups of about an eighth and a thirtieth of the rows


@dataclass(frozen=True)
class Probe:
    kind: str  # a key of `comparison._PLANS`
    values: Floats  # of the pooled sample's rows; NaN where the probe does not apply
    columns: tuple[int, ...] = ()  # its own column, then those it is set against; none for a probe of whole rows


def column_probes(columns: Floats, numbers: int) -> Iterator[Probe]:
    """The first `numbers` columns hold numbers, and the others codes of categories, the commonest first."""
    for k, column in enumerate(columns):
        yield Probe("number" if k < numbers else "category", column, (k,))
        yield Probe("missing", np.isnan(column).astype(float), (k,))


def by_frequency(codes: Floats, count: int) -> Floats:
    """New codes for `count` categories: the commonest in `codes` first, and one last code for all that it lacks."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=count)
    return np.minimum(np.argsort(np.argsort(-counts, kind="stable")), np.count_nonzero(counts)).astype(float)


def recoded(columns: Floats, codings: list[Floats]) -> Floats:
    """With one coding for each of the last columns."""
    columns = np.array(columns, order="C", copy=bool(codings) or None)
    for column, coding in zip(columns[::-1], codings[::-1], strict=False):
        present = ~np.isnan(column)
        column[present] = coding[column[present].astype(int)]
    return columns


def novelty_probes(novelty: Novelty, columns: Floats) -> Iterator[Probe]:
    z, found = novelty.standardized(columns)
    yield Probe("wildness", novelty.wildness(z, found))
    yield from residual_probes(found, novelty.weights)


def residual_probes(found: Floats, weights: Floats) -> Iterator[Probe]:
    return (Probe("residual", values.astype(float), (k, *partners(weights, k))) for k, values in enumerate(found))


def rank_shares(columns: Floats) -> Floats:
    """Mid-ranks over the count, NaN for a missing cell."""
    shares = np.full(columns.shape, np.nan)
    for column, into in zip(columns, shares, strict=True):
        present = ~np.isnan(column)
        _, places, counts = np.unique(column[present], return_inverse=True, return_counts=True)
        into[present] = ((np.cumsum(counts) - counts / 2) / max(len(places), 1))[places]
    return shares


def joint_probes(columns: Floats, numbers: int, rng: np.random.Generator) -> Iterator[Probe]:
    """What only ranks show: they make a curved relation straight, and a skewed column no heavier than another."""
    shares = rank_shares(columns)
    if 1 < len(columns) <= _PAIRED_COLUMNS:
        yield from _pair_probes(columns, shares, numbers, rng)
    if numbers < 2 or columns.shape[1] < ROWS_A_COLUMN * numbers:
        return
    scores = _normal_scores(shares[:numbers])
    filled = np.where(np.isnan(scores), 0, scores)
    weights = residual_weights(filled)
    yield from residual_probes(residuals(weights, scores), weights)
    axes = np.linalg.eigh(filled @ filled.T)[1][:, ::-1][:, :_CLUSTERED_COMPONENTS]
    components = residuals(axes.T, filled).astype(float)
    yield from (Probe("component", component) for component in components[:_COMPONENTS])
    yield from (Probe("cluster", _clusters(components.T, count, rng)) for count in _CLUSTERS)


def _normal_scores(shares: Floats) -> Floats:
    """Columns share their possible mid-ranks, so the scores are looked up."""
    halves = 2 * shares.shape[1]
    table = np.append(normal_score(1 - np.arange(halves) / halves), np.nan)
    return np.array([table[np.fmin(np.rint(own * halves), halves).astype(int)] for own in shares])


def _clusters(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A few of Lloyd's steps from random rows: any blind partition is valid, and a rough one is enough."""
    centres = points[rng.integers(len(points), size=count)]
    for _ in range(_LLOYD_STEPS):
        offsets = squared_norms(centres) / 2
        parts = (points[rows] @ centres.T - offsets for rows in strips(len(points), count))
        nearest = np.concatenate([part.argmax(axis=1) for part in parts])
        sums = np.array([np.bincount(nearest, axis, count) for axis in points.T])
        centres = (sums / np.maximum(np.bincount(nearest, minlength=count), 1)).T
    return np.asarray(nearest, float)


def _binned(shares: Floats, bins: int) -> Ints:
    """The last bin holds the missing cells."""
    return np.fmin(shares * bins, bins).astype(int)


def _dependent_columns(shares: Floats, rng: np.random.Generator) -> Ints:
    """For each column, the others that depend on it most, by Pearson's χ² over a coarse grid."""
    p, bins = len(shares), _CHOOSING_BINS + 1
    coarse = _binned(shares[:, rng.permutation(shares.shape[1])[:_CHOOSING_ROWS]], _CHOOSING_BINS)
    flags = (coarse[:, None] == np.arange(bins)[:, None]).reshape(p * bins, -1).astype(np.float32)
    counts = flags @ flags.T
    margins = np.maximum(np.diag(counts), 1)
    dependence = (counts**2 / np.outer(margins, margins)).reshape(p, bins, p, bins).sum(axis=(1, 3))
    np.fill_diagonal(dependence, 0)
    return np.argsort(-dependence, axis=1)[:, : min(PARTNERS, p - 1)]


def _pair_probes(columns: Floats, shares: Floats, numbers: int, rng: np.random.Generator) -> Iterator[Probe]:
    """The log of how much likelier a row's pairs of cells are if its column was shuffled, as a bad join does."""
    n = columns.shape[1]
    cells = _binned(shares, int(np.clip(np.sqrt(n / _ROWS_A_CELL), 2, _MOST_BINS)))
    cells[numbers:] = np.nan_to_num(np.minimum(columns[numbers:], _MOST_CODES) + 1)
    sizes = cells.max(axis=1) + 1
    for k, others in enumerate(_dependent_columns(shares, rng).tolist()):
        rarity = np.zeros(n)
        for other in others:
            pairs = cells[k] * sizes[other] + cells[other]
            counts = np.bincount(pairs, minlength=sizes[k] * sizes[other]).reshape(sizes[k], -1)
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n
            # A row does not vouch for itself, and half a row in each cell keeps the ratio finite.
            rarity += np.log((expected + 0.5) / np.maximum(counts - 0.5, 0.5)).ravel()[pairs]
        yield Probe("pair", rarity, (k, *others))
