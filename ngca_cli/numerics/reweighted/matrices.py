"""Tan and Vershynin's test matrices Φ and Ψ (equations 2.1 and 2.4), for whitened rows y."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import squared_norms

PAIRS_AT_ONCE = 1 << 17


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


def phi(y: Floats, alpha: float, norms: Floats | None = None) -> Weighted:
    """Σ exp(−α‖y‖²) y yᵀ over the rows. `norms` are the squared norms, if known already."""
    exponents = -alpha * (squared_norms(y) if norms is None else norms)
    shift = exponents.max()
    roots = np.exp(np.maximum(exponents - shift, -60) / 2, dtype=y.dtype)
    scaled = y * roots[:, None]
    return Weighted(float(shift), float(np.square(roots).sum(dtype=float)), (scaled.T @ scaled).astype(float))


def dot_products(y: Floats) -> Iterator[tuple[slice, Floats]]:
    """All ⟨y, y′⟩, a strip of rows at a time, so that memory stays linear in the rows."""
    height = max(PAIRS_AT_ONCE // len(y), 64)
    for start in range(0, len(y), height):
        strip = slice(start, start + height)
        yield strip, y[strip] @ y.T


def psi(y: Floats, alpha: float) -> Weighted:
    """Σ exp(−α⟨y, y′⟩) y y′ᵀ over all pairs of distinct rows: equation 2.4 summed over every way to pair them."""
    parts = []
    for strip, weights in dot_products(y):
        weights *= -alpha
        np.fill_diagonal(weights[:, strip], -np.inf)
        shift = weights.max()
        weights -= shift
        np.exp(weights, out=weights)
        parts.append(Weighted(float(shift), float(weights.sum()), y[strip].T @ (weights @ y)))
        parts = [sum(parts[1:], parts[0])]
    return parts[0]
