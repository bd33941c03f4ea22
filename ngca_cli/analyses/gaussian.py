"""`gaussian_test`: is the table Gaussian, and if not, how, by how much, and in which rows?"""

from functools import partial
from typing import Any

import numpy as np

from ngca_cli.analyses.describing import extreme_rows, histogram
from ngca_cli.analyses.gaussian_findings import findings, outlier_check, outlier_findings, shape_check
from ngca_cli.analyses.gaussian_rows import RowJudge, worst_rows, write_judged
from ngca_cli.analyses.outlying import code_notes, reported, with_copies
from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import FarRows, RobustFit, far_rows
from ngca_cli.numerics.distributions import beta_quantile, normal_score, normal_tail
from ngca_cli.numerics.linalg import signs, squared_norms
from ngca_cli.numerics.normality import classical, sizes
from ngca_cli.numerics.normality.assessment import Assessment, assess
from ngca_cli.numerics.normality.effect_size import Effect
from ngca_cli.numerics.normality.marginals import Marginal
from ngca_cli.numerics.normality.totals import column_shapes
from ngca_cli.numerics.normality.views import ColumnShapes, fisher_sum
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.numerics.significance import false_alarm_rate, is_significant
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.gaussian_result import ColumnShape, GaussianTestResult, NamedTest, WorstDirection
from ngca_cli.results.quoting import LEAST_VOUCHED
from ngca_cli.tables.table import Table


def gaussian_test(x: Any, options: GaussianOptions, draw: Draw) -> GaussianTestResult | Grouped[GaussianTestResult]:
    """Test whether the rows of `x` are multivariate Gaussian, with one p-value over several tests; name the outliers.

    `tests="all"` also reports the classical tests, which never enter that p-value. `draws` replaces the shipped
    calibration by that many simulated tables. With a `tolerance`, `check` fails only on a credibly larger effect, and
    with `max_outliers` (12, or "0.5%") only on more outliers than that.
    """
    judges: dict[str | None, RowJudge] = {}

    def run(table: Table, groups: int) -> GaussianTestResult:
        result, judge = _test(table, options, groups)
        if options.output is not None:
            judges[table.group] = judge
        return result

    return analyse(x, options, run, draw, partial(write_judged, judges))


def _test(table: Table, options: GaussianOptions, groups: int) -> tuple[GaussianTestResult, RowJudge]:
    draws, alpha, least = options.draws, false_alarm_rate(options.level), round(groups / (1 - options.level)) - 1
    require(draws is None or draws >= least, f"--draws {draws} could never reject at this level; use {least} or more")
    prepared = prepare(table, options, pca=options.pca)
    fit, is_serial = RobustFit.of_sample(prepared.data), prepared.input.serial
    data = prepared.innovations() if is_serial else prepared.data
    assessment = assess(data, draws, None if is_serial else fit)
    far = assessment.totals.far or far_rows(prepared.data, fit)
    outlying = with_copies(prepared, fit.outlying(far.candidates, prepared.data.n, alpha))
    judge, count = RowJudge.of(prepared, outlying), len(outlying.numbers)

    p_value, effect = assessment.p_values["verdict"], assessment.effect
    size, *interval = effect.estimate(p_value, alpha)
    is_rejected = is_significant(p_value, options.level)
    tests = _named_tests(data, assessment) | (_classical(data, assessment, draws) if options.tests == "all" else {})
    (worst, marginal), columns = _worst_direction(prepared, data, effect), _column_shapes(prepared, assessment)
    told = findings(prepared, assessment, worst, columns, alpha) if is_rejected else []
    result = GaussianTestResult(
        **prepared.common(_notes(prepared, options, tests)),
        parameters=options.parameters(),
        check=_check(prepared, assessment, fit, far, count, options, alpha / groups),
        p_value=p_value,
        gaussian=not is_rejected,
        effect_size=size,
        effect_interval=np.array(interval),
        moment_deviations=_by_order(effect.largest_moments),
        moment_gaps={"norm": _by_order(assessment.norm_gaps()), "dot-product": _by_order(assessment.pairs.dot_gaps)},
        findings=told + outlier_findings(outlying),
        tests=tests,
        mean=prepared.mean,
        worst_direction=worst,
        column_shapes=columns,
        extreme_rows=extreme_rows(far.farthest),
        quantiles=_quantiles(data, assessment, marginal),
        outliers=reported(outlying),
        worst_outliers=worst_rows(table, prepared, judge, far.farthest, count),
    )
    return result, judge


def _by_order(values: tuple[float, float]) -> dict[str, float]:
    return {"3": values[0], "4": values[1]}


def _notes(prepared: Prepared, options: GaussianOptions, tests: dict[str, NamedTest]) -> list[str]:
    notes = prepared.discrete_notes() + code_notes(prepared)
    if prepared.input.serial:
        notes.append(
            "The p-values, the effect size and the worst direction describe the one-step prediction errors. Outliers"
            " and the columns' moments describe the rows."
        )
    if "energy" in tests and tests["energy"].rows < tests["norm"].rows:
        notes.append(f"Mardia's skewness, Henze–Zirkler and energy use a sample of {tests['energy'].rows:,} rows.")
    if false_alarm_rate(options.level) < LEAST_VOUCHED and not options.draws:
        notes.append(f"False alarms were counted down to a rate of {LEAST_VOUCHED:g}; this level extrapolates.")
    return notes


def _check(
    prepared: Prepared,
    assessment: Assessment,
    fit: RobustFit,
    far: FarRows,
    count: int,
    options: GaussianOptions,
    alpha: float,
) -> Check:
    """Every limit that was given must hold. With none, the table must be Gaussian."""
    checks = []
    if options.max_outliers is not None:
        is_beyond_chance = len(fit.outlying(far.candidates, prepared.data.n, alpha).numbers) > 0
        checks.append(outlier_check(count, is_beyond_chance, prepared.input.rows_used, options))
    if options.max_outliers is None or options.tolerance is not None:
        checks.append(shape_check(assessment, alpha, options.tolerance))
    return Check(all(checks), "; ".join(check.message for check in checks))


def _column_shapes(prepared: Prepared, assessment: Assessment) -> list[ColumnShape]:
    views, tested = assessment.views, assessment.totals.shapes
    skewness, kurtosis = (column_shapes(prepared.data) if prepared.input.serial else tested).moments.tolist()
    p_values = views.adjusted(views.own_p_values(tested))[: prepared.data.p].tolist()
    shapes = zip(prepared.working_names, skewness, kurtosis, p_values, strict=True)
    return [ColumnShape(name, third, fourth - 3, p_value) for name, third, fourth, p_value in shapes]


def _named_tests(data: Data, assessment: Assessment) -> dict[str, NamedTest]:
    sums, pairs, views, n, p = assessment.totals.sums, assessment.pairs, assessment.views, data.n, data.p
    searched = min(n, sizes.search_rows(p))
    statistics = {
        "norm": (sums.norm_powers[1] / n, n),
        "dot-product": (pairs.skewness, pairs.rows),
        "phi": (np.abs(assessment.found.phi_values - matrices.gaussian_phi(matrices.phi_alpha(p))).max(), n),
        "psi": (pairs.psi_spread, pairs.rows),
        "direction": (searched * assessment.found.peaks.contrasts.max(), searched),
        "columns": (ColumnShapes(n, sums.column_powers).chi_squares().max(), n),
        "one-column": (views.w[:p].min(), n),
        "all-columns": (fisher_sum(views.own_p_values(assessment.totals.shapes)[:p]), n),
        "components": (views.w[p:].min(), views.rows),
    }
    return {
        name: NamedTest(float(value), assessment.p_values[name], rows) for name, (value, rows) in statistics.items()
    }


def _classical(data: Data, assessment: Assessment, draws: int | None) -> dict[str, NamedTest]:
    sample, n, p = data.white_sample[: classical.classical_rows(data.p)], data.n, data.p
    found = classical.classical_tests(sample, data.seed, draws)
    b1, b2 = found.pop("mardia-skewness"), float(assessment.totals.sums.norm_powers[1] / n)
    skew, tails = classical.quoted_skewness(b1.statistic, len(sample), p), classical.quoted_kurtosis(b2, n, p)
    two_sided = min(2 * min(assessment.p_values["heavy"], assessment.p_values["light"]), 1)
    return {
        "mardia-skewness": NamedTest(*b1, len(sample), skew.value, skew.freedom, asymptotic_p_value=skew.p_value),
        "mardia-kurtosis": NamedTest(b2, two_sided, n, z=tails.value, asymptotic_p_value=tails.p_value),
    } | {name: NamedTest(*outcome, len(sample)) for name, outcome in found.items()}


def _worst_direction(prepared: Prepared, data: Data, effect: Effect) -> tuple[WorstDirection, Marginal]:
    direction = prepared.own_directions(effect.direction[None], data)
    sign = signs(prepared.loadings(direction))[0]
    marginal = effect.marginal if sign > 0 else effect.marginal.flipped()
    weights, loadings = prepared.score_weights(sign * direction)[0], prepared.loadings(sign * direction)[0]
    moments = marginal.skewness, marginal.excess_kurtosis
    return WorstDirection(marginal.shape(), weights, loadings, *moments, histogram(marginal)), marginal


def _quantiles(data: Data, assessment: Assessment, marginal: Marginal) -> dict[str, Floats]:
    """Q–Q points: evenly spaced in normal scores, so that the tails show."""
    n, p = data.n, data.p
    ranks = np.unique((normal_tail(np.linspace(-1, 1, 81) * normal_score(0.5 / n)) * n).astype(int))
    shares = (ranks + 0.5) / n
    radii = np.quantile(squared_norms(data.white_sample), shares, method="inverted_cdf")
    farthest = assessment.totals.sums.extremes.scores
    exact = n - 1 - ranks < len(farthest)
    radii[exact] = farthest[n - 1 - ranks[exact]]
    known = exact | (np.minimum(shares, 1 - shares) * len(data.white_sample) >= 2) | data.is_held
    gaussian = (n - 1) * beta_quantile(p / 2, (n - p - 1) / 2, 1 - shares)
    return {
        "radius": np.sqrt(np.column_stack([gaussian, radii])[known]),
        "direction": np.column_stack([-normal_score(shares), marginal.quantiles(shares)]),
    }
