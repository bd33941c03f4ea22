"""A prepared table's principal components: the cuts between them, the block to report, and its columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ngca_cli.analyses.prepare import Prepared
from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import largest_angle, signs, widest_radius_squared
from ngca_cli.numerics.projectors.column_intervals import loading_intervals, share_intervals
from ngca_cli.numerics.projectors.confidence import Uncertainty
from ngca_cli.numerics.projectors.eigenvalue_gaps import TIPPED, Gaps
from ngca_cli.numerics.projectors.principal import Principal
from ngca_cli.options.projector_options import ProjectorOptions
from ngca_cli.results.projector_result import ColumnShare, Cut, LoadingInterval

_CUTS = 10  # leading blocks that are listed and chosen among: as many as a scree plot shows


@dataclass(frozen=True)
class Components:
    """With one block of them, and its confidence set."""

    prepared: Prepared
    model: Uncertainty
    gaps: Gaps
    cuts: list[Cut]

    @classmethod
    def of(cls, prepared: Prepared, options: ProjectorOptions, block: range | None) -> "Components":
        """Without a `block`, the leading one with the smallest angle."""
        data, reduction = prepared.data, prepared.reduction
        principal = Principal.of(data, standardize=options.standardize and not reduction, serial=prepared.input.serial)
        lost = reduction.lost_by_column if reduction and len(reduction.mean) > data.p else np.zeros(1)
        model, gaps = Uncertainty(principal, range(1), options, lost), Gaps(principal)
        cuts = [_cut(replace(model, block=range(k)), gaps) for k in range(1, min(_CUTS + 1, data.p))]
        if block is None and cuts:
            k = min(cuts, key=lambda cut: (not cut.separated, cut.max_angle_degrees)).k
            model, block = replace(model, widening=gaps.choice_widening(k, len(cuts))), range(k)
        stop, p = (block := block or range(1)).stop, data.p
        require(stop <= p, f"--components goes up to {stop}, but there are only {p}; choose from 1-{p}")
        require(stop < p or not lost.any(), f"--pca must be above {stop}, to see the gap after the block")
        return cls(prepared, replace(model, block=block), gaps, cuts)

    @cached_property
    def axes(self) -> Floats:
        """In the user's columns, signed as the model's own are."""
        axes, reduction = self.model.principal.axes, self.prepared.reduction
        return axes @ reduction.axes if reduction else axes

    @property
    def basis(self) -> Floats:
        inside = self.axes[self.model.block]
        return inside * signs(inside)[:, None]

    @cached_property
    def separated(self) -> bool:
        return self.gaps.separate(self.model.block, self.model.options.level)

    @property
    def widest(self) -> float:
        return widest_radius_squared(len(self.model.block), self.axes.shape[1])

    @property
    def is_drawn(self) -> bool:
        return self.separated and self.widest > 0

    @cached_property
    def radius_squared(self) -> float:
        return min(self.model.radius_squared(self.model.options.level), self.widest) if self.is_drawn else self.widest

    def dominant_rows(self) -> list[int]:
        """The rows of high leverage, if the block without them lies outside the radius that they leave it."""
        model, principal = self.model, self.model.principal
        pull = principal.pull(model.block)
        is_pulled = self.widest > 0 and pull > min(model.first_order_radius_squared(), TIPPED)
        return principal.levers.tolist() if is_pulled else []

    def shares(self) -> list[ColumnShare]:
        names, shares = self.prepared.input.columns, np.sum(self.basis**2, axis=0).tolist()
        intervals = share_intervals(self.model, self.axes).tolist() if self.separated else [[0.0, 1.0]] * len(names)
        return [ColumnShare(name, share, *ends) for name, share, ends in zip(names, shares, intervals, strict=True)]

    def loadings(self) -> list[LoadingInterval]:
        found, model, axes = [], self.model, self.axes
        for k, loadings in zip(model.block, self.basis, strict=True):
            if self.gaps.separate(range(k, k + 1), model.options.level):
                widening = self.gaps.component_widening(k, model.options.level)
                alone = replace(model, block=range(k, k + 1), widening=widening)
                ends = np.sort(loading_intervals(alone, axes) * np.sign(loadings @ axes[k]), axis=1)
                columns = zip(self.prepared.input.columns, loadings.tolist(), ends.tolist(), strict=True)
                found += [LoadingInterval(k + 1, name, estimate, *interval) for name, estimate, interval in columns]
        return found


def _cut(model: Uncertainty, gaps: Gaps) -> Cut:
    values, k = model.principal.values, model.block.stop
    is_stable = gaps.is_stable(k, model.options.level)
    angle = largest_angle(model.with_pull(model.first_order_radius_squared())) if is_stable else 90.0
    share = values[:k].sum() / (values.sum() + model.lost.sum())
    return Cut(k, float(share), float(gaps.p_values[k - 1]), is_stable, angle)
