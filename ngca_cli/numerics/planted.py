"""Tables with a known truth, for `ngca simulate`, the coverage summary, the tests and the benchmarks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ngca_cli.numerics.blocks.rows import Floats

_BLOCK_CELLS = 500_000


def _on_circle(radii: Floats | float, turns: Floats) -> Floats:
    points: Floats = (radii * np.array([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])).T
    return points


def _coins(rng: Generator, *shape: int) -> Floats:
    return rng.choice([-1.0, 1.0], shape)


def _flat(rng: Generator, *shape: int) -> Floats:
    return rng.uniform(-np.sqrt(3), np.sqrt(3), shape)


def _laplace(rng: Generator, *shape: int) -> Floats:
    return rng.laplace(scale=np.sqrt(0.5), size=shape)


def _laplace_uniform(n: int, rng: Generator) -> Floats:
    first = _laplace(rng, n)
    in_tails = np.abs(first) > np.log(2) / np.sqrt(2)
    return np.column_stack([first, np.where(in_tails, -1, 1) * np.abs(_flat(rng, n))])


def _four_sources(n: int, rng: Generator) -> Floats:
    skewed, clustered = (rng.gamma(2, size=n) - 2) / np.sqrt(2), rng.normal(2 * _coins(rng, n)) / np.sqrt(5)
    return np.column_stack([_flat(rng, n), _laplace(rng, n), skewed, clustered])


# Hidden signals with mean 0 and identity covariance. The first four are the benchmark of Blanchard and others
# (2006), and "axes" is Tan and Vershynin's law that Φ cannot see.
SIGNALS: dict[str, Callable[[int, Generator], Floats]] = {
    "bimodal": lambda n, rng: rng.normal(3 * _coins(rng, n, 2)) / np.sqrt(10),
    "radial-laplace": lambda n, rng: _on_circle(rng.gamma(2, size=n) / np.sqrt(3), rng.random(n)),
    "disc": lambda n, rng: _on_circle(2 * np.sqrt(rng.random(n)), rng.random(n)),
    "laplace-uniform": _laplace_uniform,
    "exponential": lambda n, rng: rng.standard_exponential((n, 2)) - 1,
    "axes": lambda n, rng: _on_circle(rng.rayleigh(size=n), rng.integers(4, size=n) / 4),
    "three-clusters": lambda n, rng: rng.normal(_on_circle(3, rng.integers(3, size=n) / 3)) / np.sqrt(5.5),
    "ring": lambda n, rng: rng.normal(_on_circle(5, rng.random(n))) / np.sqrt(13.5),
    "one-uniform": lambda n, rng: _flat(rng, n, 1),
    "four-sources": _four_sources,
    "outliers": lambda n, rng: rng.normal(6 * (rng.random((n, 1)) < 0.02) - 0.12) / np.sqrt(1 + 36 * 0.02 * 0.98),
    "gaussian": lambda n, rng: np.empty((n, 0)),
}

# Whole rows with mean 0 and identity covariance.
LAWS: dict[str, Callable[[int, int, Generator], Floats]] = {
    "gaussian": lambda n, p, rng: rng.standard_normal((n, p)),
    "independent-laplace": lambda n, p, rng: _laplace(rng, n, p),
    "student-5": lambda n, p, rng: rng.standard_normal((n, p)) / np.sqrt(rng.chisquare(5, (n, 1)) / 3),
}


def signal_dimension(model: str) -> int:
    return len(SIGNALS[model](0, np.random.default_rng(0)).T)


@dataclass(frozen=True)
class Planted:
    """A signal and Gaussian noise, mixed so that the signal has the least variance and PCA ranks it last."""

    model: str
    mixing: Floats  # a row of the table is (signal, noise) · mixing
    seed: int

    @classmethod
    def of(cls, model: str, columns: int, seed: int = 0) -> "Planted":
        rotation = np.linalg.qr(np.random.default_rng([seed, 0]).standard_normal((columns, columns)))[0]
        return cls(model, np.geomspace(1, 5, columns)[:, None] * rotation, seed)

    @property
    def basis(self) -> Floats:
        """The true weights: the signal is basis · x."""
        return np.linalg.inv(self.mixing).T[: signal_dimension(self.model)]

    def blocks(self, rows: int) -> Iterator[Floats]:
        p = len(self.mixing)
        size = max(_BLOCK_CELLS // p, 1)
        for start in range(0, rows, size):
            rng, count = np.random.default_rng([self.seed, 1, start]), min(size, rows - start)
            signal = SIGNALS[self.model](count, rng)
            yield np.hstack([signal, rng.standard_normal((count, p - signal.shape[1]))]) @ self.mixing

    def table(self, rows: int) -> Floats:
        return np.vstack(list(self.blocks(rows)))

    def error(self, basis: Floats) -> float:
        """The mean squared sine of the principal angles between `basis` and the truth, once whitened."""
        latent = np.linalg.qr(self.mixing @ np.asarray(basis).T)[0]
        return float(np.sum(latent[signal_dimension(self.model) :] ** 2) / len(basis))
