"""A confidence set for one block of principal components, by any of the four methods."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.projectors import posterior
from ngca_cli.numerics.projectors.posterior import Prior
from ngca_cli.numerics.projectors.principal import Noise, Principal


@dataclass(frozen=True)
class Uncertainty:
    principal: Principal
    block: range
    method: str
    level: float
    draws: int
    seed: int
    prior: Prior
    lost_variance: float = 0  # in the components that a reduction left out

    @cached_property
    def noise(self) -> Noise:
        """The first-order law, under the method's own assumption."""
        assumes_gaussian = self.method in ("wishart", "asymptotic")
        return (self.principal.as_gaussian() if assumes_gaussian else self.principal).noise(self.block)

    @cached_property
    def _unseen(self) -> float:
        """The block also tilts towards the components that were left out, none of them larger than the last kept."""
        if not self.lost_variance:
            return 0.0
        principal, inside = self.principal, self.principal.values[self.block]
        kurtosis = (principal.fourth * principal.inflation)[self.block, -1]
        tilts = kurtosis * inside * self.lost_variance / (inside - principal.values[-1]) ** 2
        return float(2 * tilts.sum() / principal.n)

    def first_order_radius_squared(self, level: float | None = None) -> float:
        return self.noise.radius_squared(level or self.level) + self._unseen

    def kurtosis_factor(self) -> float:
        """κ: the squared radius that the data call for, over the one that Gaussian data would."""
        actual, gaussian = (view.noise(self.block) for view in (self.principal, self.principal.as_gaussian()))
        return actual.radius_squared(self.level) / max(gaussian.radius_squared(self.level), 1e-300)

    def _sampler(self) -> tuple[posterior.Sampler, float]:
        """And a factor on its distances, for the rows that fitting the components above each gap uses up."""
        principal, block, level = self.principal, self.block, self.level
        if self.method == "bootstrap":
            naive = replace(principal, counts_freedom=False).noise(block).radius_squared(level)
            return posterior.bootstrap(principal, block), self.noise.radius_squared(level) / max(naive, 1e-30)
        # The posterior is drawn for as many Gaussian, independent rows as would be equally uncertain.
        gaussian = replace(principal, standardized=False).as_gaussian()
        wanted = gaussian.noise(block) if self.method == "wishart" else self.noise
        published = replace(gaussian, inflation=np.ones_like(gaussian.inflation)).noise(block)
        rows = min(principal.n * published.radius_squared(level) / max(wanted.radius_squared(level), 1e-30), 1e15)
        if self.method == "wishart":
            return posterior.wishart(principal, block, rows, self.prior, rescale=principal.standardized), 1
        # The prior's own degrees of freedom credit the posterior with a row for each of those components.
        above = block.stop if block.stop < principal.p else block.start
        return posterior.wishart(principal, block, rows, self.prior, rescale=False), 1 + above / rows

    @cached_property
    def distances(self) -> Floats:
        """Draws of ‖P − P̂‖²_F."""
        if self.method == "asymptotic":
            rng = np.random.default_rng([self.seed, 7])
            sizes = np.diff([*range(0, self.draws, 100), self.draws])
            return np.concatenate([2 * squared_norms(self.noise.draw(size, rng)) + self._unseen for size in sizes])
        outside, (sampler, factor) = self.principal.outside(self.block), self._sampler()

        def distance(bases: Floats) -> Floats:
            squared: Floats = 2 * factor * np.sum(bases[:, outside] ** 2, axis=(1, 2)) + self._unseen
            return squared

        return posterior.run(sampler, distance, self.principal.p, self.draws, self.seed)

    def radius_squared(self, level: float) -> float:
        if self.method == "asymptotic":
            return self.first_order_radius_squared(level)
        return float(np.quantile(self.distances, level, method="weibull"))

    def share_intervals(self, axes: Floats) -> Floats:
        """For the projector's diagonal in the columns of `axes`, symmetric in each column's angle to the subspace.

        These use the first-order law, as one factor for the whole radius would not suit every column.
        """

        def angles(bases: Floats) -> Floats:
            shares = np.sum(np.tensordot(bases, axes, (1, 0)) ** 2, axis=1)
            radians: Floats = np.arcsin(np.sqrt(np.minimum(shares, 1)))
            return radians

        p = self.principal.p
        centre = angles(np.eye(p)[None, :, self.block])[0]
        sampler = posterior.first_order(self.principal, self.block, self.noise)
        drawn = posterior.run(sampler, angles, round(np.sqrt(axes.shape[1] * len(self.block))), self.draws, self.seed)
        reach = np.quantile(np.abs(drawn - centre), self.level, axis=0)
        intervals: Floats = np.sin(np.clip([centre - reach, centre + reach], 0, np.pi / 2)).T ** 2
        return intervals
