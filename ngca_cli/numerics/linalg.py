"""Small operations on directions and subspaces. A direction is a row, and a basis a stack of them."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats


def squared_norms(y: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", y, y)
    return norms


def complement(basis: Floats) -> Floats:
    """Orthonormal rows that span what the rows of `basis` do not."""
    return np.linalg.qr(basis.T, mode="complete")[0].T[len(basis) :]


def orthonormal(rows: Floats) -> Floats:
    """The orthonormal rows nearest to `rows`."""
    left, _, right = np.linalg.svd(rows, full_matrices=False)
    nearest: Floats = left @ right
    return nearest


def farthest_eigenpair(symmetric: Floats) -> tuple[float, Floats]:
    """The eigenvalue farthest from 0, and its vector by a step of inverse iteration: half the work of all vectors."""
    values, p = np.linalg.eigvalsh(symmetric), len(symmetric)
    value = float(values[np.abs(values).argmax()])
    shifted = symmetric - (value * (1 + 1e-9) or 1) * np.eye(p)
    return value, unit(np.linalg.solve(shifted, np.cos(np.arange(p))))


def signs(rows: Floats) -> Floats:
    """The sign for each row that makes its largest entry positive; of near ties, the first counts."""
    size = np.abs(rows)
    largest = np.argmax(size >= (1 - 1e-6) * size.max(axis=1, keepdims=True), axis=1)
    return np.where(rows[np.arange(len(rows)), largest] < 0, -1.0, 1.0)


def leading(loadings: Floats) -> list[int]:
    """The places of up to three largest entries, each at least half as large as the first."""
    size = np.abs(loadings)
    return [k for k in np.argsort(-size, kind="stable")[:3].tolist() if size[k] >= size.max() / 2]


def unit(vectors: Floats) -> Floats:
    """A zero vector, as an exactly symmetric table gives, becomes the diagonal."""
    norms = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / norms if norms.all() else unit(vectors + (norms == 0))
    return scaled


def widest_radius_squared(dimension: int, p: int) -> float:
    """The largest ‖P − Q‖²_F between projectors of this rank."""
    return 2.0 * min(dimension, p - dimension)


def largest_angle(radius_squared: float) -> float:
    """In degrees, over all subspaces within the radius: ‖P − Q‖²_F is twice the sum of the squared sines."""
    return float(np.degrees(np.arcsin(np.sqrt(min(radius_squared / 2, 1)))))


def projector_distance(first: Floats, second: Floats) -> float:
    """‖P − Q‖²_F for two bases of orthonormal rows, of the same rank."""
    return float(2 * np.sum((first - first @ second.T @ second) ** 2))


def in_order(rows: Floats) -> Floats:
    """Orthonormal rows whose first k span what the first k of `rows` do, and point the same way (Gram–Schmidt)."""
    basis, triangle = np.linalg.qr(rows.T)
    signed: Floats = basis.T * np.where(np.diag(triangle) < 0, -1, 1)[:, None]
    return signed
