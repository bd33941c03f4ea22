"""`gaussian_test`: is the table Gaussian, and if not, how and by how much?"""

from typing import Any

import numpy as np

from ngca_cli.analyses.describing import extreme_rows, histogram, leading_columns
from ngca_cli.analyses.prepare import Prepared, prepare
from ngca_cli.analyses.running import Draw, analyse
from ngca_cli.errors import quoted, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import beta_quantile, normal_score, normal_tail
from ngca_cli.numerics.linalg import signs, squared_norms
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.normality.assessment import Assessment, assess
from ngca_cli.numerics.normality.classical import classical_rows, classical_tests
from ngca_cli.numerics.normality.effect_size import ColumnShapes, Effect, measure_effect
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES, expected_exceedances
from ngca_cli.numerics.normality.marginals import Marginal
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.numerics.significance import false_alarm_rate, is_significant
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.results.base import Check, Grouped
from ngca_cli.results.gaussian_result import ColumnShape, GaussianTestResult, NamedTest, WorstDirection, blamed_columns
from ngca_cli.tables.table import Table


def gaussian_test(x: Any, options: GaussianOptions, draw: Draw) -> GaussianTestResult | Grouped[GaussianTestResult]:
    """Test whether the rows of `x` are multivariate Gaussian, with one p-value over several tests.

    `tests="all"` also reports the classical tests, which never enter that p-value. `draws` replaces the shipped
    calibration by that many simulated tables. With a `tolerance`, `check` fails only on a credibly larger effect.
    """
    tests, draws, tolerance, level = options.tests, options.draws, options.tolerance, options.level

    def run(table: Table, groups: int) -> GaussianTestResult:
        alpha, least = false_alarm_rate(level), round(groups / (1 - level)) - 1
        require(
            draws is None or draws >= least, f"--draws {draws} could never reject at this level; use {least} or more"
        )
        prepared = prepare(table, options, pca=options.pca)
        serial = prepared.input.serial
        data = prepared.innovations() if serial else prepared.data
        assessment = assess(data, draws)
        effect = measure_effect(data, assessment)
        p_value = assessment.p_values["overall"]
        named = _named_tests(data, assessment) | (_classical(data, assessment, draws) if tests == "all" else {})
        worst, marginal = _worst_direction(prepared, data, effect)
        skewness, kurtosis = effect.column_shapes.moments.tolist()
        shapes = zip(prepared.working_names, skewness, kurtosis, effect.column_shapes.p_values().tolist(), strict=True)
        columns = [ColumnShape(name, third, fourth - 3, p) for name, third, fourth, p in shapes]
        errors = float(normal_score(alpha / 2))
        notes = prepared.discrete_notes()
        if serial:
            notes.append("With --serial, all figures describe the one-step prediction errors, not the rows themselves.")
        if tests == "all" and named["energy"].rows < data.n:
            notes.append(f"Mardia's skewness, Henze–Zirkler and energy use a sample of {named['energy'].rows:,} rows.")
        return GaussianTestResult(
            **prepared.common(notes),
            parameters=options.parameters(),
            check=_check(p_value, effect, alpha / groups, tolerance),
            p_value=p_value,
            gaussian=not is_significant(p_value, level),
            effect_size=effect.distance(),
            effect_interval=np.array([effect.distance(-errors), effect.distance(errors)]),
            moment_deviations=_by_order(effect.moment_gaps),
            moment_gaps={
                "norm": _by_order(assessment.norm_gaps()),
                "dot-product": _by_order(assessment.pairs.dot_gaps),
            },
            findings=_findings(prepared, assessment, worst, columns, alpha) if p_value <= alpha else [],
            tests=named,
            mean=prepared.mean,
            worst_direction=worst,
            column_shapes=columns,
            extreme_rows=extreme_rows(assessment.sums.extremes),
            quantiles=_quantiles(data, assessment, marginal),
        )

    return analyse(x, options, run, draw)


def _by_order(values: tuple[float, float]) -> dict[str, float]:
    return {"3": values[0], "4": values[1]}


def _check(p_value: float, effect: Effect, alpha: float, tolerance: float | None) -> Check:
    if p_value > alpha:
        return Check(True, f"consistent with a Gaussian (p = {p_value:.2g})")
    if tolerance is None:
        return Check(False, f"not Gaussian (p = {p_value:.2g})")
    least = effect.distance(-float(normal_score(alpha)))
    if least > tolerance or tolerance == 0:
        return Check(False, f"not Gaussian, by at least {least:.3g} sd; the tolerance is {tolerance:g}")
    return Check(
        True, f"not Gaussian, but the effect of {effect.distance():.3g} sd is not credibly above {tolerance:g}"
    )


def _named_tests(data: Data, assessment: Assessment) -> dict[str, NamedTest]:
    sums, pairs, n, p = assessment.sums, assessment.pairs, data.n, data.p
    searched = min(n, sizes.search_rows(p))
    statistics = {
        "norm": (sums.norm_powers[1] / n, n),
        "dot-product": (pairs.skewness, pairs.rows),
        "phi": (np.abs(assessment.found.phi_values - matrices.gaussian_phi(matrices.phi_alpha(p))).max(), n),
        "psi": (pairs.psi_spread, pairs.rows),
        "direction": (searched * assessment.found.peaks.contrasts.max(), searched),
        "columns": (ColumnShapes(n, sums.column_powers).chi_squares().max(), n),
    }
    return {
        name: NamedTest(float(value), assessment.p_values[name], rows) for name, (value, rows) in statistics.items()
    }


def _classical(data: Data, assessment: Assessment, draws: int | None) -> dict[str, NamedTest]:

    sample = data.white_sample[: classical_rows(data.p)]
    named = {name: NamedTest(*found, len(sample)) for name, found in classical_tests(sample, data.seed, draws).items()}
    two_sided = min(2 * min(assessment.p_values["heavy"], assessment.p_values["light"]), 1)
    kurtosis = NamedTest(float(assessment.sums.norm_powers[1] / data.n), two_sided, data.n)
    return {"mardia-skewness": named["mardia-skewness"], "mardia-kurtosis": kurtosis} | named


def _worst_direction(prepared: Prepared, data: Data, effect: Effect) -> tuple[WorstDirection, Marginal]:
    direction = prepared.own_directions(effect.direction[None], data)
    sign = signs(prepared.loadings(direction))[0]
    marginal = effect.marginal if sign > 0 else effect.marginal.flipped()
    weights, loadings = prepared.score_weights(sign * direction)[0], prepared.loadings(sign * direction)[0]
    moments = marginal.skewness, marginal.excess_kurtosis
    return WorstDirection(marginal.shape(), weights, loadings, *moments, histogram(marginal)), marginal


def _findings(
    prepared: Prepared, assessment: Assessment, worst: WorstDirection, columns: list[ColumnShape], alpha: float
) -> list[str]:
    p_values, extremes, n = assessment.p_values, assessment.sums.extremes, assessment.sums.rows
    findings = []
    blamed = [column.name for column in blamed_columns(columns, alpha)]
    located = blamed or min(p_values[name] for name in (*SEARCH_NAMES, "outlier", "skew", "phi")) <= alpha / 5
    names = quoted(leading_columns(worst.loadings, prepared.input.columns))
    shape = "discrete values" if worst.shape == "discrete" else worst.shape
    if located:
        findings.append(f"{shape.capitalize()} along the worst direction, which loads most on {names}.")
    if blamed:
        findings.append(f"Not Gaussian on {'its' if len(blamed) == 1 else 'their'} own: {quoted(blamed)}.")
    # The k-th farthest row is an outlier if Gaussian rows would seldom put even one so far out.
    far = extremes.rows.numbers[expected_exceedances(extremes.scores, n, len(columns)) <= alpha / 2].tolist()
    if far:
        rows = ", ".join(map(str, far[:10])) + (" and more" if len(far) > 10 else "")
        findings.append(f"Outliers, farther out than Gaussian rows go: row{'s' * (len(far) > 1)} {rows}.")
    for tails in ("heavy", "light"):
        if p_values[tails] <= alpha / 2 and worst.shape != "outliers":
            findings.append(f"The rows' distances from the centre have {tails} tails.")
    return findings or [f"Slight skew or tails spread over many directions; the likeliest loads most on {names}."]


def _quantiles(data: Data, assessment: Assessment, marginal: Marginal) -> dict[str, Floats]:
    """Q–Q points: evenly spaced in normal scores, so that the tails show."""
    n, p = data.n, data.p
    ranks = np.unique((normal_tail(np.linspace(-1, 1, 81) * normal_score(0.5 / n)) * n).astype(int))
    shares = (ranks + 0.5) / n
    radii = np.quantile(squared_norms(data.white_sample), shares, method="inverted_cdf")
    farthest = assessment.sums.extremes.scores
    exact = n - 1 - ranks < len(farthest)
    radii[exact] = farthest[n - 1 - ranks[exact]]
    known = exact | (np.minimum(shares, 1 - shares) * len(data.white_sample) >= 2) | data.is_held
    gaussian = (n - 1) * beta_quantile(p / 2, (n - p - 1) / 2, 1 - shares)
    return {
        "radius": np.sqrt(np.column_stack([gaussian, radii])[known]),
        "direction": np.column_stack([-normal_score(shares), marginal.quantiles(shares)]),
    }
