"""Mardia's skewness, Henze–Zirkler and the energy test, with p-values from Gaussian tables of the same shape.

Their usual asymptotic laws are badly wrong unless n is far above p².
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.distributions import normal_tail
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.reweighted.matrices import dot_products, paired_once
from ngca_cli.progress import track

NAMES = ("mardia-skewness", "henze-zirkler", "energy")
_PAIRS_SIMULATED = 400_000_000  # in all draws together: a few seconds' work


def classical_rows(p: int) -> int:
    """These tests visit every pair, so a larger table is sampled."""
    return max(3000, 2 * p)


class Outcome(NamedTuple):
    statistic: float
    p_value: float


class Quoted(NamedTuple):
    """One of Mardia's (1970) statistics as papers quote it, with its large-sample p-value."""

    value: float
    freedom: int | None  # of a χ²; None for a normal score
    p_value: float


def quoted_skewness(b1: float, n: int, p: int) -> Quoted:
    freedom = p * (p + 1) * (p + 2) // 6
    return Quoted(n * b1 / 6, freedom, float(special.chdtrc(freedom, n * b1 / 6)))


def quoted_kurtosis(b2: float, n: int, p: int) -> Quoted:
    z = float((b2 - p * (p + 2)) / np.sqrt(8 * p * (p + 2) / n))
    return Quoted(z, None, float(2 * normal_tail(abs(z))))


def statistics(y: Floats) -> tuple[Floats, Floats]:
    """The three statistics of rows with yᵀy = n I; and the same less any constant that would swamp them."""
    n, p = y.shape
    r = squared_norms(y)
    beta2 = (n * (2 * p + 1) / 4) ** (2 / (p + 4)) / 2
    cubes, kernel, distance = np.sum(r**3), 0.0, 0.0
    for strip, products in dot_products(y):
        squared = np.maximum(r[strip, None] + r[: strip.stop] - 2 * paired_once(products, 0), 0)
        cubes += 2 * np.vdot(products * products, products)
        distance += 2 * paired_once(np.sqrt(squared), 0).sum()
        kernel += 2 * paired_once(np.exp(squared * (-beta2 / 2)), 0).sum()
    to_gaussian = (1 + beta2) ** (-p / 2) * np.exp(-beta2 * r / (2 + 2 * beta2)).sum()
    henze = kernel / n - 2 * to_gaussian + n * (1 + 2 * beta2) ** (-p / 2)

    shrink = (n - 1) / n  # the energy test standardizes by the n − 1 covariance
    mean_norm = np.sqrt(2) * special.poch(p / 2, 0.5)
    to_point = mean_norm * special.hyp1f1(-0.5, p / 2, -shrink * r / 2).sum()
    energy = 2 * to_point - n * np.sqrt(2) * mean_norm - np.sqrt(shrink) * distance / n
    varying = np.array([cubes / n**2, henze, energy])
    return varying + np.array([0, 1, 0]), varying


def classical_tests(sample: Floats, seed: int, draws: int | None) -> dict[str, Outcome]:
    y = whitened(sample)[0]
    reported, observed = statistics(y)
    count = draws or int(np.clip(_PAIRS_SIMULATED / len(y) ** 2, 99, 999))

    def simulate(draw: int) -> Floats:
        return statistics(whitened(np.random.default_rng([seed, 4, draw]).standard_normal(y.shape))[0])[1]

    null = np.array(list(track(ordered_map(simulate, range(count)), "Simulating", count))).T
    p_values = [_p_value(value, values, exact=bool(draws)) for value, values in zip(observed, null, strict=True)]
    return {name: Outcome(float(value), p) for name, value, p in zip(NAMES, reported, p_values, strict=True)}


def _p_value(observed: float, null: Floats, *, exact: bool) -> float:
    """The rank among the draws; beyond all of them, an exponential tail fitted to the top tenth."""
    p_value = (1 + np.sum(null >= observed)) / (1 + len(null))
    top = np.sort(null)[-(len(null) // 10 + 2) :]
    if exact or observed <= top[-1] or top[-1] == top[0]:
        return float(p_value)
    return float(max(p_value * np.exp(-(observed - top[-1]) / (1.5 * np.mean(top[1:] - top[0]))), 1e-300))
