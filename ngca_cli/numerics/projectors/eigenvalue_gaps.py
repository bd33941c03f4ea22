"""Which gaps between eigenvalues are real, and how far each eigenvalue may be from the computed one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import normal_score, normal_tail
from ngca_cli.numerics.projectors.principal import Principal
from ngca_cli.numerics.significance import false_alarm_rate, is_significant

_GAP_PARTS = 5  # a gap is tested at this part of 1 − level: a near tie that passed would get too small a radius
TIPPED = 1.0  # a squared distance of 45°: a block that a few rows turn so far is theirs, not the table's
_RIVAL_REACH = 3  # standard errors: a gap that much narrower would seldom have been the widest
_WIDEST_LOG = 30  # keeps the ends of an interval finite


@dataclass(frozen=True)
class Gaps:
    principal: Principal

    @cached_property
    def p_values(self) -> Floats:
        """For a tie after each component but the last. A squared gap over its variance is then about 2 F(2, rows).

        The gap must stand out on the log scale, where a large ratio counts even in few rows; and on the plain
        scale against what heavy tails add, as one wild row can make any ratio.
        """
        principal, values = self.principal, self.principal.values
        steps, freedom = np.diff(np.eye(principal.p), axis=0), principal.rows_left(np.arange(principal.p - 1))
        # Standardizing hides a wild row's hold on the gap, so it gets no credit here for lowering the variance.
        relative, plain = (principal.variances(contrast, least_ratio=1) for contrast in (steps / values, steps))
        gaussian = 2 * steps**2 @ (values**2 * np.diag(principal.inflation)) / freedom
        logs = np.diff(np.log(values)) ** 2 / np.maximum(relative, 4 / freedom)
        gaps = np.diff(values) ** 2 / np.maximum(plain - gaussian, 1e-6 * gaussian)
        p_values: Floats = (1 + np.minimum(logs, gaps) / freedom) ** (-freedom / 2)
        return p_values

    def is_stable(self, cut: int, level: float) -> bool:
        """Whether components 1 to `cut` can be told from the others; none and all of them always can."""
        if cut in (0, self.principal.p):
            return True
        return is_significant(self.p_values[cut - 1], level, _GAP_PARTS) and self.principal.pull(range(cut)) < TIPPED

    def separate(self, block: range, level: float) -> bool:
        return self.is_stable(block.start, level) and self.is_stable(block.stop, level)

    def nearest_separated(self, block: range, level: float) -> range | None:
        p = self.principal.p
        cuts = [cut for cut in range(p + 1) if self.is_stable(cut, level)]
        near = [sorted(cuts, key=lambda cut: abs(cut - edge))[:3] for edge in (block.start, block.stop)]
        blocks = [range(start, stop) for start in near[0] for stop in near[1] if 0 < stop - start < p]
        return min(blocks, key=lambda b: (abs(b.start - block.start) + abs(b.stop - block.stop), -len(b)), default=None)

    @cached_property
    def _widths(self) -> Floats:
        """In standard errors."""
        widths: Floats = np.sqrt(-2 * np.log(np.maximum(self.p_values, 1e-300)))
        return widths

    def choice_widening(self, cut: int, cuts: int) -> float:
        """The factor on the variances of a leading block that was chosen among the first so many."""
        width = self._widths[cut - 1]
        return _winners_curse(width, _expected_maximum(np.sum(self._widths[:cuts] > width - _RIVAL_REACH)))

    def component_widening(self, component: int, level: float) -> float:
        """The same for one component. Its neighbours repel it, and a gap that barely passed is a truncated normal."""
        width, excess = self._widths[max(component - 1, 0) : component + 1].min(initial=np.inf), _expected_maximum(2)
        short = np.sqrt(-2 * np.log(false_alarm_rate(level, _GAP_PARTS))) - (width - excess)
        mills = np.exp(-(short**2) / 2) / np.sqrt(2 * np.pi) / normal_tail(short)
        return _winners_curse(width, max(excess, float(mills)))


def _expected_maximum(count: int) -> float:
    """Of so many standard normal variables (Blom 1958)."""
    return float(normal_score(0.625 / (count + 0.25)))


def _winners_curse(width: float, excess: float) -> float:
    """Given a gap of g standard errors where the true one is δ, twice the angle has concentration gδ, not g²."""
    return float(1 / (1 - excess / max(width, excess + 1)))


def eigenvalue_intervals(principal: Principal, level: float) -> Floats:
    """On the log scale, stretched to cover the bias from neighbouring sample eigenvalues repelling.

    Among near ties the first-order bias is about half of the real one.
    """
    values = principal.values
    spread = normal_score((1 - level) / 2) * np.sqrt(principal.variances(np.eye(principal.p))) / values
    gaps = values[:, None] - values
    coupling = np.outer(values, values) * principal.fourth * principal.inflation / principal.n
    bias = 2 * np.sum(coupling * gaps / (gaps**2 + coupling + 1e-300), axis=1) / values
    reach = np.clip([-spread - np.maximum(bias, 0), spread - np.minimum(bias, 0)], -_WIDEST_LOG, _WIDEST_LOG)
    intervals: Floats = (values * np.exp(reach)).T
    return intervals
