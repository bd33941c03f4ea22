"""A confidence set for one block of principal components, by any of the four methods."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.projectors import posterior
from ngca_cli.numerics.projectors.principal import Noise, Principal
from ngca_cli.options.projector_options import ProjectorOptions

GAUSSIAN_METHODS = ("wishart", "asymptotic")


@dataclass(frozen=True)
class Uncertainty:
    principal: Principal
    block: range
    options: ProjectorOptions
    lost: Floats  # each column's variance in the components that a reduction left out; one 0 if there was none
    widening: float = 1  # of the variances, for a block that the data chose

    @property
    def draws(self) -> int:
        return self.options.draw_count

    @cached_property
    def noise(self) -> Noise:
        """The first-order law, under the method's own assumption."""
        view = self.principal.as_gaussian() if self.options.method in GAUSSIAN_METHODS else self.principal
        return view.noise(self.block).widened(self.widening)

    @cached_property
    def unseen_by_column(self) -> Floats:
        """The block also tilts towards the components that were left out, none of them larger than the last kept."""
        if not self.lost.any():
            return self.lost
        principal, inside = self.principal, self.principal.values[self.block]
        kurtosis = (principal.fourth * principal.inflation)[self.block, -1]
        tilts: Floats = self.lost * np.sum(kurtosis * inside / (inside - principal.values[-1]) ** 2)
        return 2 * tilts / principal.n

    @property
    def _unseen(self) -> float:
        return float(self.unseen_by_column.sum())

    def first_order_radius_squared(self, level: float | None = None) -> float:
        return self.noise.radius_squared(level or self.options.level) + self._unseen

    def with_pull(self, radius_squared: float) -> float:
        """Where rows of high leverage pull the block out of this radius, the set reaches the block without them."""
        pull = self.principal.pull(self.block)
        return float((np.sqrt(pull) + np.sqrt(radius_squared)) ** 2) if pull > radius_squared else radius_squared

    def expected_distance_squared(self) -> float:
        return max(float(self.distances.mean()), self.principal.pull(self.block))

    def kurtosis_factor(self) -> float:
        """κ: the squared radius that the data call for, over the one that Gaussian data would."""
        is_gaussian, level = self.options.method in GAUSSIAN_METHODS, self.options.level
        view = self.principal if is_gaussian else self.principal.as_gaussian()
        own, other = self.noise.radius_squared(level) / self.widening, view.noise(self.block).radius_squared(level)
        return other / max(own, 1e-300) if is_gaussian else own / max(other, 1e-300)

    def _sampler(self) -> tuple[posterior.Sampler, float]:
        """And a factor on its distances, for the rows that fitting the components above each gap uses up."""
        principal, block, level = self.principal, self.block, self.options.level
        if self.options.method == "bootstrap":
            naive = replace(principal, counts_freedom=False).noise(block).radius_squared(level)
            return posterior.bootstrap(principal, block), self.noise.radius_squared(level) / max(naive, 1e-30)
        # The posterior is drawn for as many Gaussian, independent rows as would be equally uncertain.
        gaussian = replace(principal, standardized=False).as_gaussian()
        wanted = gaussian.noise(block).widened(self.widening) if self.options.method == "wishart" else self.noise
        published = replace(gaussian, inflation=np.ones_like(gaussian.inflation)).noise(block)
        rows = min(principal.n * published.radius_squared(level) / max(wanted.radius_squared(level), 1e-30), 1e15)
        if self.options.method == "wishart":
            return posterior.wishart(principal, block, rows, self.options, rescale=principal.standardized), 1
        # The prior's own degrees of freedom credit the posterior with a row for each of those components.
        above = block.stop if block.stop < principal.p else block.start
        return posterior.wishart(principal, block, rows, self.options, rescale=False), 1 + above / rows

    @cached_property
    def distances(self) -> Floats:
        """Draws of ‖P − P̂‖²_F."""
        if self.options.method == "asymptotic":
            rng = np.random.default_rng([self.options.seed, 7])
            sizes = np.diff([*range(0, self.draws, 100), self.draws])
            return np.concatenate([2 * squared_norms(self.noise.draw(size, rng)) + self._unseen for size in sizes])
        outside, (sampler, factor) = self.principal.outside(self.block), self._sampler()

        def distance(bases: Floats) -> Floats:
            squared: Floats = 2 * factor * np.sum(bases[:, outside] ** 2, axis=(1, 2)) + self._unseen
            return squared

        return posterior.run(sampler, distance, self.principal.p**2, self.draws, self.options.seed)

    def radius_squared(self, level: float) -> float:
        if self.options.method == "asymptotic":
            return self.with_pull(self.first_order_radius_squared(level))
        return self.with_pull(float(np.quantile(self.distances, level, method="weibull")))
