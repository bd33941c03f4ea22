"""Tan and Vershynin's test matrices Φ and Ψ (equations 2.1 and 2.4), for whitened rows y."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, strips
from ngca_cli.numerics.linalg import squared_norms

_STRIP_ROWS = 96
_IS_NOT_EARLIER = ~np.tri(_STRIP_ROWS, k=-1, dtype=bool)


def phi_alpha(p: int) -> float:
    """The default weight scale. It must fall with p, or a few rows would take all the weight."""
    return 1 / (p + 1)


def psi_alpha(p: int) -> float:
    """0.2 for one column, and then falling as the spread of ⟨y, y′⟩ grows, which keeps the weights even."""
    return float(0.5 / np.sqrt(p + 5.25))


def gaussian_phi(alpha: float) -> float:
    return 1 / (2 * alpha + 1)


def gaussian_psi(alpha: float) -> float:
    return alpha / (alpha**2 - 1)


@dataclass(frozen=True)
class Weighted:
    """A weighted sum of outer products. The weights are kept divided by exp(`shift`), so none overflows."""

    shift: float
    weight: float
    products: Floats

    def __add__(self, other: "Weighted") -> "Weighted":
        shift = max(self.shift, other.shift)
        mine, theirs = np.exp(self.shift - shift), np.exp(other.shift - shift)
        return Weighted(
            shift, mine * self.weight + theirs * other.weight, mine * self.products + theirs * other.products
        )

    @property
    def matrix(self) -> Floats:
        return (self.products + self.products.T) / (2 * self.weight)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues, ascending, and a column for each one's vector."""
        return np.linalg.eigh(self.matrix)


def phi(y: Floats, alpha: float, norms: Floats | None = None) -> Weighted:
    """Σ exp(−α‖y‖²) y yᵀ over the rows. `norms` are the squared norms, if known already."""
    exponents = -alpha * (squared_norms(y) if norms is None else norms)
    shift = exponents.max()
    roots = np.exp(np.maximum(exponents - shift, -60) / 2, dtype=y.dtype)
    products = np.zeros((y.shape[1], y.shape[1]))
    for rows in strips(*y.shape):
        scaled = y[rows] * roots[rows, None]
        products += scaled.T @ scaled
    return Weighted(float(shift), float(np.square(roots).sum(dtype=float)), products)


def dot_products(y: Floats) -> Iterator[tuple[slice, Floats]]:
    """⟨y, y′⟩ of a strip of rows with all rows up to its end, so that memory stays linear in the rows."""
    for start in range(0, len(y), _STRIP_ROWS):
        strip = slice(start, start + _STRIP_ROWS)
        yield strip, y[strip] @ y[: strip.stop].T


def paired_once(strip: Floats, blank: float) -> Floats:
    """In place: `blank` for a row with itself or a later one, which leaves each pair of distinct rows once."""
    height = len(strip)
    np.copyto(strip[:, -height:], blank, where=_IS_NOT_EARLIER[:height, :height])
    return strip


def psi(y: Floats, alpha: float) -> Weighted:
    """Σ exp(−α⟨y, y′⟩) y y′ᵀ over all pairs of distinct rows: equation 2.4 summed over every way to pair them."""
    with_ones, sums, shifts = np.column_stack([y, np.ones(len(y))]), [], []
    for strip, weights in dot_products(y):
        weights *= -alpha
        shifts.append(np.full(len(weights), paired_once(weights, -np.inf).max()))
        weights -= shifts[-1][0]
        sums.append(np.exp(weights, out=weights) @ with_ones[: strip.stop])
    shift = np.concatenate(shifts)
    of_rows = np.vstack(sums) * np.exp(shift - shift.max())[:, None]
    return Weighted(float(shift.max()), float(of_rows[:, -1].sum()), y.T @ of_rows[:, :-1])
