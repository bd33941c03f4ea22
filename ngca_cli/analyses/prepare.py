"""From an opened table to data ready for the numerics, and back from their coordinates to the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngca_cli.errors import quoted, remedy, require
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Mapped, Rows
from ngca_cli.numerics.covariance import rank
from ngca_cli.numerics.covariance.autoregression import Autoregression
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import Moments, Spectrum
from ngca_cli.numerics.covariance.reduction import DENSE_COLUMNS, Reduction, reduce
from ngca_cli.numerics.covariance.survey import Survey, discrete_columns, survey
from ngca_cli.numerics.covariance.wild_rows import Bulk
from ngca_cli.numerics.linalg import orthonormal, unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.options.shared import Analysing, Inferring
from ngca_cli.options.simulate_options import MOST_COLUMNS
from ngca_cli.results.base import Input, SkippedColumn
from ngca_cli.tables.table import Table

_ORDER_NOTES = {
    "series": "Rows depend on the rows before them, so they were taken as a time series; --no-serial overrules that.",
    "sorted": "The rows look only sorted or grouped, so they were taken as independent; --serial overrules that.",
}


@dataclass(frozen=True)
class Prepared:
    data: Data
    reduction: Reduction | None
    input: Input
    dropped: list[str]  # constant and dependent columns
    notes: list[str]

    @property
    def mean(self) -> Floats:
        return self.reduction.mean if self.reduction else self.data.moments.mean

    @property
    def working_names(self) -> list[str]:
        return [f"pc{k + 1}" for k in range(self.data.p)] if self.reduction else self.input.columns

    def in_columns(self, weights: Floats) -> Floats:
        """Weights on the working columns as weights on the user's."""
        return weights @ self.reduction.weights if self.reduction else weights

    def own_directions(self, directions: Floats, searched: Data) -> Floats:
        """Orthonormal whitened directions, from those in the `searched` data: this table or its prediction errors."""
        if searched is self.data:
            return directions
        return orthonormal(unit(directions @ searched.spectrum.whitener @ self.data.spectrum.root))

    def score_weights(self, directions: Floats) -> Floats:
        """For whitened unit directions: the weights on the user's columns that give scores of variance 1."""
        return self.in_columns(directions @ self.data.spectrum.whitener)

    def loadings(self, directions: Floats) -> Floats:
        """The correlations of those scores with the user's columns."""
        spectrum, reduction = self.data.spectrum, self.reduction
        covariances = directions @ spectrum.root.T
        if reduction:
            return np.clip(covariances @ reduction.axes * reduction.scales / reduction.deviations, -1, 1)
        return np.clip(covariances / spectrum.scales, -1, 1)

    def innovations(self) -> Data:
        return Autoregression.fit(self.data).innovations(self.data)

    def discrete_notes(self) -> list[str]:
        names = [self.working_names[k] for k in discrete_columns(self.data.sample.values)]
        if not names:
            return []
        return [
            f"{quoted(names)} {'is' if len(names) == 1 else 'are'} discrete or coarsely rounded, which alone can "
            "explain a finding. Use --exclude to look past that."
        ]

    def common(self, notes: list[str]) -> dict[str, Any]:
        return {"input": self.input, "notes": self.notes + notes}


def _sample_size(p: int, pca: int | None) -> int:
    if pca and p > DENSE_COLUMNS:
        return max(min(sizes.SAMPLE_CELLS // p, 2000), 2 * pca + 20)
    return max(sizes.search_rows(p), 5000)


def _sampled(rows: Rows, found: Survey, size: int, seed: int) -> Block:
    """The `size` rows with the lowest keys. The first pass draws too few only where many rows were incomplete."""
    n, parts = found.moments.count, found.parts
    if sum(len(part.numbers) for part in parts) < min(size, n):
        parts = rows.fold(lambda block: sampling.draw(block, 1.2 * size / n + 20 / n, seed))
    return sampling.shuffled(sampling.joined(parts), seed).take(slice(size))


def _only(rows: Rows, kept: Ints, width: int) -> Rows:
    return rows if len(kept) == width else Mapped(rows, lambda values: values[:, kept])


def _wild_notes(origin: str, names: list[str], rows: Rows, moments: Moments, bulk: Bulk) -> list[str]:
    swelling = moments.deviations / bulk.spreads
    wild = bulk.wild_rows(rows).tolist() if swelling.max() > 10 else []
    if not wild:
        return []
    which = f"row{'s' * (len(wild) > 1)} {', '.join(map(str, wild[:5]))}{' and more' * (len(wild) > 5)}"
    columns = quoted([name for name, ratio in zip(names, swelling, strict=True) if ratio > 10])
    advice = "if those values stand for missing cells, name them with --missing"
    # Past this, centring the other rows would round away what tells the columns apart.
    require(np.sum(swelling > 1e10) < 2, f"{origin}: beside {which}, {columns} are lost in rounding; {advice}")
    return [f"The spread of {columns} is nearly all due to extreme {which}; {advice}."]


def prepare(
    table: Table,
    options: Analysing,
    *,
    pca: int | None,
    pca_on_correlations: bool = True,
    rows_needed: Callable[[int], int] = sizes.rows_needed,
) -> Prepared:
    names, seed = table.columns, options.seed
    require(
        pca or len(names) <= MOST_COLUMNS,
        f"{table.name} has {len(names):,} number columns, and the limit is {MOST_COLUMNS:,}; use --pca or --columns",
    )
    size = _sample_size(len(names), pca)
    is_wide = bool(pca) and len(names) > DENSE_COLUMNS
    found = survey(table, 1.2 * size / max(table.rows_read, 1), seed, diagonal=is_wide)
    n = found.moments.count if found else 0
    notes = [*table.notes, *(table.explain_missing(n) if n < table.rows_read else ())]

    def require_rows(p: int, needed: int) -> None:
        fitting = max((k for k in range(1, min(p, n)) if rows_needed(k) <= n), default=0)
        advice = f"use --pca {fitting} or less, or" if fitting else "no --pca can help with so few, so"
        require(
            n >= needed,
            f"{table.name} has too few rows: {p:,} column{'s need' if p > 1 else ' needs'} at least {rows_needed(p):,}"
            f" and it has {n:,}; {advice} add rows",
        )

    require_rows(pca or len(names), 3 if len(names) > 1 else 2)
    assert found is not None
    deviations = found.moments.deviations
    unfit = [names[k] for k in np.flatnonzero(~((deviations == 0) | ((deviations > 1e-70) & (deviations < 1e70))))]
    require(not unfit, f"{table.name}: the spread of {quoted(unfit)} is beyond 1e±70; rescale or use --exclude")
    constant = rank.is_constant(found.moments)
    dropped = {names[k]: "constant" for k in np.flatnonzero(constant)}
    kept = np.flatnonzero(~constant)
    require(len(kept), f"{table.name}: every number column is constant, so there is nothing to analyse")
    sample = _sampled(table, found, size, seed)
    rows, moments = _only(table, kept, len(names)), found.moments.of_columns(kept)
    sample, reduction, spectrum = sample.holding(sample.values[:, kept]), None, None
    bulk = Bulk.of(sample.values)
    wild = _wild_notes(table.name, [names[k] for k in kept], rows, moments, bulk)
    notes += wild

    if pca:
        require_rows(pca, rows_needed(pca))
        with remedy("lower --pca"):
            reduction = reduce(rows, moments, sample.values, pca, standardize=pca_on_correlations)
        rows, size = Mapped(rows, reduction.scores), _sample_size(pca, None)
        found = survey(rows, 1.2 * size / n, seed)
        assert found is not None
        moments, sample = found.moments, _sampled(rows, found, size, seed)
        matrix = "correlation" if pca_on_correlations else "covariance"
        total = reduction.variances.sum() + reduction.lost_variance
        notes.append(
            f"Working in the top {pca} principal components of the {matrix}"
            f" matrix, which hold {reduction.variances.sum() / total:.1%} of its trace."
        )
    else:
        require_rows(len(kept), len(kept) + 1)
        spectrum = Spectrum.of(moments)
        if spectrum.values[-1] <= rank.RANK_TOLERANCE:
            # One wild row makes all columns correlate to within rounding, though none depends on the others.
            dependent = rank.dependent_columns(bulk.tamed_moments(rows) if wild else moments)
            for column, others in sorted(dependent.items()):
                dropped[names[kept[column]]] = f"dependent on {quoted([names[k] for k in kept[others]], 3)}"
            free = np.setdiff1d(np.arange(len(kept)), list(dependent))
            kept, moments, sample = kept[free], moments.of_columns(free), sample.holding(sample.values[:, free])
            rows, spectrum = _only(table, kept, len(names)), None
        require_rows(len(kept), rows_needed(len(kept)))

    data = Data.of(rows, moments, sample, seed, spectrum)
    skipped = [SkippedColumn(name, reason) for name, reason in (*table.skipped, *dropped.items())]
    serial = options.serial if isinstance(options, Inferring) else False
    if serial is None:
        order = found.order(sample)
        serial = order == "series" and n > rows_needed(data.p)
        notes += [_ORDER_NOTES[order]] if serial or order == "sorted" else []
    require_rows(data.p, rows_needed(data.p) + bool(serial))
    described = Input(table.name, table.rows_read, n, [names[k] for k in kept], skipped, data.p, bool(serial))
    return Prepared(data, reduction, described, list(dropped), notes)
