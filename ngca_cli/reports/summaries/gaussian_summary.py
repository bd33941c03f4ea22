"""What the terminal shows for `test-gaussian`."""

from ngca_cli.reports.layout import SHOWN, Part, extreme_rows, line, loadings_text, sparkline, table
from ngca_cli.reports.wording import first_of, p_clause, p_text, percent
from ngca_cli.results.gaussian_result import GaussianTestResult, blamed_columns


def summarize(result: GaussianTestResult) -> list[Part]:
    level, worst = result.parameters["level"], result.worst_direction
    low, high = result.effect_interval
    verdict = "Consistent with a Gaussian" if result.gaussian else "Not Gaussian"
    parts: list[Part] = [
        line(f"{verdict} ({p_clause(result.p_value)}).", "bold green" if result.gaussian else "bold red"),
        *(line(finding) for finding in result.findings),
        line(
            f"Effect size {result.effect_size:.2f} sd ({percent(level)}: {low:.2f} to {high:.2f}); largest skewness "
            f"{result.moment_deviations['3']:.2f}, largest excess kurtosis {result.moment_deviations['4']:.2f}."
        ),
    ]
    tests = ([name, f"{t.statistic:.6g}", p_text(t.p_value), f"{t.rows:,}"] for name, t in result.tests.items())
    parts += table("Tests", ["test", ">statistic", ">p-value", ">rows"], tests)
    if result.gaussian:
        return parts
    row = [worst.shape, sparkline(worst.histogram), loadings_text(worst.loadings, result.input.columns)]
    parts += table("Worst direction", ["shape", ">histogram", "correlates with"], [row])
    blamed = blamed_columns(result.column_shapes, 1 - level)
    if blamed:
        rows = ([c.name, f"{c.skewness:.2f}", f"{c.excess_kurtosis:.2f}", p_text(c.p_value)] for c in blamed[:SHOWN])
        headers = ["column", ">skewness", ">excess kurtosis", ">p-value"]
        parts += table(f"Columns that are not Gaussian{first_of(SHOWN, len(blamed))}", headers, rows)
    return parts + extreme_rows(result.extreme_rows, "Mahalanobis distance")
