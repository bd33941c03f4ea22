"""The statistics that speak against a Gaussian law, each standardized so that large means non-Gaussian.

They take whitened rows (yᵀy = n I). For Gaussian data those are uniform on a Stiefel manifold whatever the
mean and covariance, so the joint null law depends on n and p alone. That holds for the per-column statistics
too, because they look at the symmetrically whitened columns.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.distributions import beta_tail
from ngca_cli.numerics.linalg import squared_norms, unit
from ngca_cli.numerics.normality import pursuit, sizes
from ngca_cli.numerics.reweighted import matrices

SEARCH_NAMES = tuple(f"search-{omega}" for omega in pursuit.FREQUENCIES)


class RowSums(NamedTuple):
    """What one pass over all rows collects; r is a row's squared norm."""

    rows: int
    norm_powers: Floats  # Σ‖y‖³ and Σ‖y‖⁴
    skew_vector: Floats  # Σ r y
    column_powers: Floats  # Σy³ and Σy⁴ of each column, if asked for
    phi: matrices.Weighted
    extremes: Extremes  # by r

    @classmethod
    def of(cls, block: Block, *, by_column: bool = True) -> "RowSums":
        y = block.values
        r = squared_norms(y).astype(float)
        return cls(
            len(y),
            np.array([r @ np.sqrt(r), r @ r]),
            (r.astype(y.dtype) @ y).astype(float),
            column_powers(y if by_column else y[:, :0]),
            matrices.phi(y, matrices.phi_alpha(y.shape[1]), r),
            Extremes.of(block, r),
        )


def column_powers(y: Floats) -> Floats:
    squares = np.square(y.T)
    return np.array([np.vecdot(squares, y.T), np.vecdot(squares, squares)], np.float64)


@dataclass(frozen=True)
class Evidence:
    """The standardized statistics by name, and the directions that they point to."""

    pivots: dict[str, float]
    phi_values: Floats  # ascending
    suspects: dict[str, Floats]  # by the name of the statistic, unit vectors
    peaks: pursuit.Peaks


def gather(sums: RowSums, sample: Floats, rng: np.random.Generator, peaks: pursuit.Peaks | None = None) -> Evidence:
    """Everything but the pair statistics. `sample` holds rows in random order, in the coordinates of `sums`.

    `peaks` are those of an earlier search of that sample, to spare another.
    """
    n, p = sums.rows, len(sums.skew_vector)
    values, vectors = sums.phi.spectrum
    gaps = np.abs(values - matrices.gaussian_phi(matrices.phi_alpha(p)))
    sample = sample[: sizes.search_rows(p)]
    peaks = peaks or _search(sample, np.array([vectors[:, 0], vectors[:, -1], sums.skew_vector]), rng)
    expected_skew = 2 * p * (p + 2) * (n - p - 1) / ((n + 1) * (n + 3))
    pivots = {
        **_norm_pivots(sums),
        "skew": _cube_root_score(np.sum((sums.skew_vector / n) ** 2) / expected_skew, p),
        "phi": _log(gaps.max() / phi_unit(n, p)),
        **{name: _log(len(sample) * top / p) for name, top in zip(SEARCH_NAMES, peaks.contrasts[:, 0], strict=True)},
        **(_column_pivots(sums) if sums.column_powers.size else {}),
    }
    suspects = {
        "outlier": unit(sums.extremes.rows.values[0].astype(float)),
        "skew": unit(sums.skew_vector),
        "phi": vectors[:, gaps.argmax()],
        **dict(zip(SEARCH_NAMES, peaks.directions[:, 0], strict=True)),
    }
    return Evidence(pivots, values, suspects, peaks)


def _search(sample: Floats, proposals: Floats, rng: np.random.Generator) -> pursuit.Peaks:
    y, matrix = whitened(sample, np.empty(sample.shape, np.float32, order="F"))
    peaks = pursuit.search(y, proposals, rng)
    return peaks._replace(directions=unit(peaks.directions @ matrix))


def phi_unit(n: int, p: int) -> float:
    """The scale of the spread of Φ's eigenvalues on Gaussian data."""
    return float(np.sqrt((n - p - 1) * p / (p + 6)) / n)


def psi_unit(n: int, p: int) -> float:
    return float(np.sqrt(p + 3) / n)


def _log(positive: float) -> float:
    return float(np.log(max(positive, 1e-12)))


def _tempered(score: float) -> float:
    """Moments have long null tails in small tables; this shortens them, so that extrapolating errs safely."""
    return float(3 * np.arcsinh(score / 3))


def _cube_root_score(ratio_to_mean: float, freedom: float) -> float:
    """Wilson and Hilferty's normal score of a χ²-like statistic."""
    return _tempered((np.cbrt(ratio_to_mean) - 1) * np.sqrt(4.5 * freedom))


def expected_kurtosis(n: int, p: int) -> float:
    """The exact null mean of Mardia's b2 = mean r²."""
    return p * (p + 2) * (n - 1) / (n + 1)


def expected_exceedances(r: Floats, n: int, p: int) -> Floats:
    """How many of n Gaussian rows would lie beyond r: r/(n − 1) is exactly Beta(p/2, (n − p − 1)/2)."""
    count: Floats = n * beta_tail(p / 2, (n - p - 1) / 2, r / (n - 1))
    return count


def _kurtosis_score(kurtosis: Floats, n: int, p: int) -> Floats:
    variance = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    score: Floats = (kurtosis - expected_kurtosis(n, p)) / np.sqrt(variance)
    return score


def _norm_pivots(sums: RowSums) -> dict[str, float]:
    n, p = sums.rows, len(sums.skew_vector)
    score = _tempered(float(_kurtosis_score(sums.norm_powers[1] / n, n, p)))
    beyond = expected_exceedances(sums.extremes.scores[:1], n, p)[0]
    return {"heavy": score, "light": -score, "outlier": float(-np.log(max(beyond, 1e-300)))}


def shape_scores(skewness: Floats, kurtosis: Floats, n: int) -> tuple[Floats, Floats]:
    """Normal scores of a column's skewness (D'Agostino 1970) and kurtosis (Anscombe and Glynn 1983)."""
    beta = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    excess = np.sqrt(2 * (beta - 1)) - 2
    scaled = skewness * np.sqrt((n + 1) * (n + 3) * excess / (12 * (n - 2)))
    skew_score = np.arcsinh(scaled) / np.sqrt(np.log1p(excess) / 2)

    lean = 6 * (n**2 - 5 * n + 2) / ((n + 7) * (n + 9)) * np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / lean * (2 / lean + np.sqrt(1 + 4 / lean**2))
    # The approximation has a pole at very light tails, which are far out in any case.
    below = np.maximum(1 + _kurtosis_score(kurtosis, n, 1) * np.sqrt(2 / (a - 4)), 1e-2)
    return skew_score, (1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / below)) * np.sqrt(4.5 * a)


def _column_pivots(sums: RowSums) -> dict[str, float]:
    skewness, kurtosis = sums.column_powers / sums.rows
    skew, tails = shape_scores(skewness, kurtosis, sums.rows)
    p = len(skew)
    return {
        "worst-column": float(np.max(skew**2 + tails**2) / 2 - np.log(p)),
        "column-skews": _cube_root_score(float(np.mean(skew**2)), p),
        "column-tails": _cube_root_score(float(np.mean(tails**2)), p),
    }


@dataclass(frozen=True)
class PairEvidence:
    rows: int
    pivots: dict[str, float]
    skewness: float  # Mardia's b1: the mean of ⟨y, y′⟩³ over all pairs, each row with itself too
    dot_gaps: tuple[float, float]  # E⟨y, y′⟩³ and E⟨y, y′⟩⁴ over distinct rows, less their Gaussian values
    psi_spread: float  # the largest distance of an eigenvalue of Ψ from their mean


def expected_dot_powers(n: int, p: int) -> tuple[float, float]:
    """The exact null means of ⟨y, y′⟩³ and ⟨y, y′⟩⁴ for two distinct whitened rows.

    ⟨y, y′⟩/(n − 1) = c b + √(1 − c²) √(b(1 − b)) u, where b is the Beta law of r/(n − 1), c = −1/(n − 1) comes
    from centring, and u is a coordinate of a random unit vector in n − 2 dimensions.
    """
    b2, b3, b4 = np.cumprod((p + 2 * np.arange(4)) / (n - 1 + 2 * np.arange(4)))[1:]
    c = -1 / (n - 1)
    u2 = (1 - c**2) / (n - 2)
    third = c**3 * b3 + 3 * c * u2 * (b2 - b3)
    fourth = c**4 * b4 + 6 * c**2 * u2 * (b3 - b4) + 3 * u2**2 * (n - 2) / n * (b2 - 2 * b3 + b4)
    return (n - 1) ** 3 * third, (n - 1) ** 4 * fourth


def gather_pairs(sample: Floats) -> PairEvidence:
    """The law of the dot product and the eigenvalues of Ψ, over all pairs of the leading rows of `sample`."""
    y = whitened(sample[: sizes.pair_rows(sample.shape[1])])[0]
    n, p = y.shape
    third = fourth = 0.0
    for _, products in matrices.dot_products(y):
        squares = np.square(matrices.paired_once(products, 0))
        third, fourth = third + 2 * np.vdot(squares, products), fourth + 2 * np.vdot(squares, squares)
    r = squared_norms(y)
    skewness = float(third + np.sum(r**3)) / n**2
    third, fourth = third / (n * (n - 1)), fourth / (n * (n - 1))
    gaussian_third, gaussian_fourth = expected_dot_powers(n, p)
    expected_skewness = p * (p + 2) * ((n + 1) * (p + 1) - 6) / ((n + 1) * (n + 3))
    # Dividing out the norms' own kurtosis leaves the paper's eccentricity, which the norm test cannot see.
    eccentricity = fourth / gaussian_fourth * (expected_kurtosis(n, p) / max(float(r @ r) / n, 1e-12)) ** 2

    alpha = matrices.psi_alpha(p)
    values = np.linalg.eigvalsh(matrices.psi(y, alpha).matrix)
    distance = np.abs(values - matrices.gaussian_psi(alpha)).max()
    # In wide tables whitening shifts all of Ψ's eigenvalues by more than they spread. Their mean is a function
    # of the dot product's law (Lemma 4.2), which has its own test, so this one looks at the spread.
    spread = np.abs(values - values.mean()).max() if p > 1 else distance
    pivots = {
        "dot-3": _cube_root_score(skewness / expected_skewness, p * (p + 1) * (p + 2) / 6),
        "dot-4": _tempered(n * _log(eccentricity) / 3),
        "psi": _log(spread / psi_unit(n, p) * (n / (n - p - 1) if p > 1 else 1)),
        "psi-distance": _log((distance + 1 / n) / psi_unit(n, p)),
    }
    gaps = (float(third - gaussian_third), float(fourth - gaussian_fourth))
    return PairEvidence(n, pivots, skewness, gaps, float(spread))


def all_pivots(y: Floats, rng: np.random.Generator) -> dict[str, float]:
    """Every statistic of whitened rows that are held in memory, in random order."""
    sums = RowSums.of(Block(np.arange(len(y)), y))
    return gather(sums, y, rng).pivots | gather_pairs(y).pivots


def gaussian_pivots(n: int, p: int, rng: np.random.Generator) -> dict[str, float]:
    return all_pivots(whitened(rng.standard_normal((n, p)))[0], rng)
