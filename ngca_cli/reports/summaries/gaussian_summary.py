"""What the terminal shows for `test-gaussian`."""

from ngca_cli.numerics.significance import false_alarm_rate
from ngca_cli.reports.layout import SHOWN, Part, extreme_rows, line, loadings_text, sparkline, table
from ngca_cli.reports.wording import first_of, percent
from ngca_cli.results.gaussian_result import GaussianTestResult, NamedTest, blamed_columns
from ngca_cli.results.quoting import p_clause, p_text, size_text


def summarize(result: GaussianTestResult) -> list[Part]:
    low, high = map(size_text, result.effect_interval)
    verdict = "Consistent with a Gaussian" if result.gaussian else "Not Gaussian"
    parts: list[Part] = [
        line(f"{verdict} ({p_clause(result.p_value)}).", "bold green" if result.gaussian else "bold red"),
        *(line(finding) for finding in result.findings),
        line(
            f"Effect size {size_text(result.effect_size)} sd ({percent(result.parameters['level'])}: {low} to {high})."
        ),
    ]
    return parts + _outliers(result) + _tests(result.tests) + ([] if result.gaussian else _departures(result))


def _outliers(result: GaussianTestResult) -> list[Part]:
    if not (result.outliers and result.worst_outliers):
        return []
    worst = result.worst_outliers[:SHOWN]
    title = f"Outliers{first_of(len(worst), result.outliers.count)}: robust distance above {result.outliers.cutoff:.1f}"
    headers = [">row", *worst[0].labels, ">distance", "column", ">value", ">expected"]
    rows = (
        [
            str(one.row),
            *one.labels.values(),
            f"{one.distance:.1f}",
            one.column,
            f"{one.value:.7g}",
            f"{one.expected:.6g}",
        ]
        for one in worst
    )
    return table(title, headers, rows)


def _tests(tests: dict[str, NamedTest]) -> list[Part]:
    rows = ([name, f"{t.statistic:.6g}", p_text(t.p_value), f"{t.rows:,}"] for name, t in tests.items())
    parts = table("Tests", ["test", ">statistic", ">p-value", ">rows"], rows)
    for name, t in tests.items():
        if t.asymptotic_p_value is not None:
            value = (
                f"z = {t.z:.3f}"
                if t.chi_square is None
                else f"chi-square = {t.chi_square:.3f} on {t.degrees_of_freedom:,} df"
            )
            parts.append(line(f"{name} as papers quote it: {value}, asymptotic {p_clause(t.asymptotic_p_value)}"))
    return parts


def _departures(result: GaussianTestResult) -> list[Part]:
    worst, moments = result.worst_direction, result.moment_deviations
    row = [worst.shape, sparkline(worst.histogram), loadings_text(worst.loadings, result.input.columns)]
    parts = table("Worst direction", ["shape", ">histogram", "correlates with"], [row])
    if result.outliers:  # results from before outliers were named hold smaller, held-out moments
        of = "the prediction errors" if result.input.serial else "the rows"
        sizes = f"|skewness| found is {moments['3']:.2f} and |excess kurtosis| {moments['4']:.2f}"
        parts.append(line(f"Over all directions of {of}, the largest {sizes}."))
    if blamed := blamed_columns(result.column_shapes, false_alarm_rate(result.parameters["level"])):
        rows = ([c.name, f"{c.skewness:.2f}", f"{c.excess_kurtosis:.2f}", p_text(c.p_value)] for c in blamed[:SHOWN])
        headers = ["column", ">skewness", ">excess kurtosis", ">p-value"]
        parts += table(f"Columns that are not Gaussian{first_of(SHOWN, len(blamed))}", headers, rows)
    return parts if result.worst_outliers else parts + extreme_rows(result.extreme_rows, "Mahalanobis distance")
