"""The tests of one probe, joined by Bonferroni's rule with weights, and the size of what they found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.drift.permutation import log_count_tails, log_score_tail
from ngca_cli.numerics.drift.regions import families
from ngca_cli.numerics.drift.tally import Region, Tally

Plan = Mapping[str, float]  # a probe's tests, each with its weight: "shift", "spread", or a family of regions

_SCORE_POWERS = {"shift": 1, "spread": 2}  # of normal scores: van der Waerden's test and Klotz's
_LARGEST_SCORE = 3  # beyond it the tails' own tests do better, and a few rows would make the sum lumpy


class Gap(NamedTuple):
    """A region, and the rows that each table has in it."""

    region: Region
    inside: Ints
    totals: Ints

    @property
    def shares(self) -> Floats:
        return self.inside / self.totals

    @property
    def size(self) -> float:
        return float(abs(self.shares[1] - self.shares[0]))

    @property
    def complement(self) -> "Gap":
        low, high, outside = self.region
        if np.isinf(low) != np.isinf(high):
            region = Region(high, np.inf, False) if np.isinf(low) else Region(-np.inf, low, False)
        else:
            region = Region(low, high, not outside)
        return Gap(region, self.totals - self.inside, self.totals)


@dataclass(frozen=True)
class Verdict:
    tally: Tally
    inflation: Floats  # for each table, how many of its rows are worth one independent row
    log_p: dict[str, float]  # by test, allowing for this probe's other tests
    gaps: dict[str, Gap]  # for each family of regions, the one with the most evidence

    @classmethod
    def of(cls, tally: Tally, plan: Plan, inflation: Floats) -> "Verdict":
        log_p: dict[str, float] = {}
        gaps = {}
        inflation = np.minimum(inflation, np.maximum(tally.totals, 1))
        counts = np.diff(tally.below) / inflation[:, None]
        counts = counts[:, counts.any(axis=0)]
        if tally.totals.all() and counts.shape[1] > 1:
            scores = _normal_scores(counts.sum(axis=0))
            log_p = {
                name: log_score_tail(counts, scores**power) for name, power in _SCORE_POWERS.items() if name in plan
            }
            names = [name for name in plan if name not in log_p]
            regions, owners = families(tally, names)
            inside = tally.inside(regions)
            tails = log_count_tails(inside / inflation[:, None], tally.totals / inflation)
            for owner, name in enumerate(names):
                if len(own := np.flatnonzero(owners == owner)):
                    k = int(own[tails[own].argmin()])
                    log_p[name] = float(tails[k] + np.log(len(own)))
                    gaps[name] = Gap(tally.region(regions, k), inside[:, k], tally.totals)
        total = sum(plan[name] for name in log_p)
        return cls(tally, inflation, {name: log_p[name] - np.log(plan[name] / total) for name in log_p}, gaps)

    @property
    def best(self) -> float:
        return min(self.log_p.values(), default=0.0)

    def widest(self, rate: float) -> tuple[Gap, float]:
        """The region whose shares credibly differ most, and by how much at least; wrong with probability `rate`."""
        tally = self.tally
        regions = families(tally, ["values", "cuts", "both", "windows"])[0]
        if not regions.size:
            regions = np.array([[0], [1], [0]])
        inside = tally.inside(regions)
        score = float(normal_score(rate / (2 * regions.shape[1])))
        least = _least_differences(inside / tally.totals[:, None], (tally.totals / self.inflation)[:, None], score)
        k = int(least.argmax())
        # Too few rows differ for any bound to clear 0, so the evidence picks the region.
        if least[k] <= 0 and self.gaps:
            return self.gaps[min(self.gaps, key=self.log_p.__getitem__)], 0.0
        return Gap(tally.region(regions, k), inside[:, k], tally.totals), max(float(least[k]), 0.0)


def _normal_scores(pooled: Floats) -> Floats:
    shares = (np.cumsum(pooled) - pooled / 2) / pooled.sum()
    return np.clip(-normal_score(shares), -_LARGEST_SCORE, _LARGEST_SCORE)


def _least_differences(shares: Floats, rows: Floats, score: float) -> Floats:
    """Newcombe's (1998) lower bound on the difference of two shares, from Wilson's interval for each."""
    reach = score**2 / rows
    centres = (shares + reach / 2) / (1 + reach)
    halves = np.sqrt(reach * shares * (1 - shares) + reach**2 / 4) / (1 + reach)
    inward = np.sign(shares[::-1] - shares)
    least: Floats = np.abs(shares[1] - shares[0]) - np.hypot(*(centres + inward * halves - shares))
    return least
