"""Draws of a principal subspace about the computed one: Silin and Spokoiny's posterior, and its rivals.

All work in the sample's eigenbasis, where a drawn covariance is nearly diagonal and the computed subspace is a
block of coordinate axes. A sampler gives orthonormal bases, as an array (draws, p, m).
"""

from collections.abc import Callable

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.projectors.principal import Noise, Principal
from ngca_cli.options.projector_options import ProjectorOptions
from ngca_cli.progress import track

Sampler = Callable[[int, np.random.Generator], Floats]

_CELLS_AT_ONCE = 1_000_000  # in a batch of draws, which has a seed of its own
_ITERATIONS = 12  # past so many steps, a full eigh is the cheaper
_SINGLE_RANGE = 1e-5  # on the deviations, so that the square of the least tilt is far from underflow
_TOLERANCE = 3e-3  # on a draw's tilt, relative: far below the 2% noise of a quantile of 2000 draws


def eigenspaces(matrices: Floats, block: range) -> Floats:
    """The `block`'s eigenvectors for each of many nearly diagonal matrices, whose diagonals fall.

    Jacobi iteration on the Riccati equation costs p² m a step. The few that do not settle get a full eigh.
    """
    count, p, _ = matrices.shape
    inside = slice(block.start, block.stop)
    diagonals = np.einsum("kii->ki", matrices)[:, :, None]
    side = np.sign(np.arange(p)[:, None] - np.array(block))
    side[inside] = 0
    bases = np.zeros((count, p, len(block)), matrices.dtype)
    bases[:, inside] = np.eye(len(block))
    image = matrices[:, :, inside]
    with np.errstate(all="ignore"):
        for _ in range(_ITERATIONS):
            gaps = np.einsum("kii->ki", image[:, inside])[:, None] - diagonals
            gaps[:, inside] = np.inf
            change = (image - bases @ image[:, inside]) / gaps
            bases += change
            size = np.einsum("kij,kij->k", bases, bases) - len(block)
            settled = np.einsum("kij,kij->k", change, change) <= _TOLERANCE**2 * size
            if settled.mean() > 0.98:
                break
            image = matrices @ bases
        gaps[:, inside] = 0
        settled &= (size < 0.5) & np.all(gaps * side >= 0, axis=(1, 2))
    bases[~settled] = np.linalg.eigh(matrices[~settled].astype(float))[1][:, :, ::-1][:, :, inside]
    return _orthonormal(bases.astype(float))


def _orthonormal(bases: Floats) -> Floats:
    factors = np.linalg.cholesky(bases.mT @ bases)
    columns: Floats = bases @ np.linalg.inv(factors).mT
    return columns


def _as_correlations(matrices: Floats, axes: Floats) -> Floats:
    in_columns = axes.T @ matrices @ axes
    scaled = axes / np.sqrt(np.einsum("kii->ki", in_columns))[:, None, :]
    back: Floats = scaled @ in_columns @ scaled.mT
    return back


def wishart(principal: Principal, block: range, rows: float, options: ProjectorOptions, *, rescale: bool) -> Sampler:
    """Σ from IW(g I + rows · Σ̂, rows + p + b − 1). With `rescale` each draw is turned into a correlation matrix."""
    p = principal.p
    roots = np.sqrt(principal.values + options.prior_g / rows)
    # Each entry keeps its own relative precision, so single precision serves a spectrum that fits in its range.
    precision = np.float32 if roots[-1] > _SINGLE_RANGE * roots[0] and not rescale else np.float64
    scale = np.outer(roots / roots[0], roots / roots[0]).astype(precision)
    # The standard Wishart law is the same in any order of the coordinates, so one Bartlett factor serves
    # several draws, each of which reads the block's coupling from different rows of it.
    shifts = range(0, max(p - len(block), 1), 4 * len(block))

    def sample(count: int, rng: np.random.Generator) -> Floats:
        factors = -(-count // len(shifts))
        lower = np.zeros((factors, p, p))
        lower[:, np.tri(p, k=-1, dtype=bool)] = rng.standard_normal((factors, p * (p - 1) // 2))
        np.einsum("kii->ki", lower)[:] = np.sqrt(
            rng.chisquare(rows + p + options.prior_b - 1 - np.arange(p), (factors, p))
        )
        tiled = np.tile((rows * np.linalg.inv(lower @ lower.mT)).astype(precision), (1, 2, 2))
        matrices = np.empty((len(shifts), factors, p, p), precision)
        for shift, target in zip(shifts[:count], matrices, strict=False):
            np.multiply(tiled[:, shift : shift + p, shift : shift + p], scale, out=target)
        matrices = matrices.reshape(-1, p, p)[:count]
        return eigenspaces(_as_correlations(matrices, principal.axes) if rescale else matrices, block)

    return sample


def bootstrap(principal: Principal, block: range) -> Sampler:
    """Rows reweighted by Rubin's Bayesian bootstrap. A large table's sample stands in, its noise scaled to size."""
    scores = principal.sample * np.sqrt(principal.values)
    rows = len(scores)
    scale = np.sqrt(rows / principal.n * principal.inflation)

    def sample(count: int, rng: np.random.Generator) -> Floats:
        weights = rng.standard_exponential((count, rows))
        weights = weights / weights.sum(axis=1, keepdims=True) - 1 / rows
        matrices = np.array([(scores.T * weight) @ scores for weight in weights]) * scale + np.diag(principal.values)
        return eigenspaces(_as_correlations(matrices, principal.axes) if principal.standardized else matrices, block)

    return sample


def first_order(principal: Principal, block: range, noise: Noise) -> Sampler:
    """The Gaussian limit, as a tilt of the block's axes."""

    def sample(count: int, rng: np.random.Generator) -> Floats:
        p, m = principal.p, len(block)
        bases = np.zeros((count, p, m))
        bases[:, block] = np.eye(m)
        bases[:, principal.outside(block)] = noise.draw(count, rng).reshape(count, p - m, m)
        return _orthonormal(bases)

    return sample


def run(sampler: Sampler, summarize: Callable[[Floats], Floats], cells: int, draws: int, seed: int) -> Floats:
    """`summarize` of each drawn basis, where a draw takes so many `cells`."""
    batch = max(_CELLS_AT_ONCE // cells, 16 if cells < _CELLS_AT_ONCE else 2)

    def summaries(start: int) -> Floats:
        return summarize(sampler(min(batch, draws - start), np.random.default_rng([seed, 7, start])))

    starts = range(0, draws, batch)
    return np.concatenate(list(track(ordered_map(summaries, starts), "Drawing", len(starts))))
