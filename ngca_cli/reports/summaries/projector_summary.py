"""What the terminal shows for `projector-ci`."""

from ngca_cli.reports.layout import SHOWN, Part, line, table
from ngca_cli.reports.wording import first_of, p_clause, percent
from ngca_cli.results.projector_result import Drift, LoadingInterval, ProjectorResult, block_name

_COMPONENTS_SHOWN = 3


def summarize(result: ProjectorResult) -> list[Part]:
    level = percent(result.parameters["level"])
    verdicts = [_drift(result, result.drift)] if result.drift else []
    verdicts.append(line(_set(result, level), "" if verdicts else "bold" if result.separated else "bold red"))
    return [
        *verdicts,
        *_spectrum(result, level),
        *_loadings(result, level),
        *_shares(result, level),
        *_coverage(result),
    ]


def _set(result: ProjectorResult, level: str) -> str:
    name = block_name(result.components)
    if result.separated:
        return (
            f"The true subspace of {name} is within {result.max_angle_degrees:.3g}° of the computed one "
            f"({level}, {result.parameters['method']}; squared radius {result.radius_squared:.3g})."
        )
    suggested = result.suggested_components
    remedy = f"The nearest separated block is {block_name(suggested)}." if suggested else "No block is separated."
    return f"Not separated: an eigenvalue at the edge of {name} may be tied, so the angle is 90°. {remedy}"


def _drift(result: ProjectorResult, drift: Drift) -> Part:
    if drift.p_value is None:
        return line(f"Drift could not be tested: {drift.untested_because}.", "bold red")
    verdict, style = ("Drifted", "bold red") if drift.drifted else ("No drift shown", "bold")
    if result.separated and not result.dominant_rows:
        distance = f"squared distance {drift.distance_squared:.3g}, {p_clause(drift.p_value)}"
        return line(f"{verdict}: {drift.angle_degrees:.3g}° from the reference ({distance}).", style)
    fit = "does not fit" if drift.drifted else "fits"
    return line(
        f"{verdict}: the reference's subspace {fit} this table ({p_clause(drift.p_value)}), "
        "whose own block is too uncertain to give an angle.",
        style,
    )


def _loadings(result: ProjectorResult, level: str) -> list[Part]:
    leading = result.leading_loadings(_COMPONENTS_SHOWN, SHOWN)
    if not leading:
        return []
    rows = ([name, *(text for one in own for text in _loading(one))] for name, own in leading.items())
    headers = [text for one in next(iter(leading.values())) for text in (f">pc{one.component}", f">{level} interval")]
    title = f"Loadings{first_of(len(leading), len(result.input.columns))}; * marks an interval that excludes 0"
    return table(title, ["column", *headers], rows)


def _loading(one: LoadingInterval) -> tuple[str, str]:
    return f"{'* ' * (one.low > 0 or one.high < 0)}{one.estimate:+.3f}", f"{one.low:+.3f} to {one.high:+.3f}"


def _shares(result: ProjectorResult, level: str) -> list[Part]:
    if len(result.basis) == 1 and result.loading_intervals:  # the shares are the squares of the loadings
        return []
    shares = sorted(result.column_shares, key=lambda column: -column.share)
    rows = ([column.name, f"{column.share:.3f}", f"{column.low:.3f} to {column.high:.3f}"] for column in shares[:SHOWN])
    title = f"Each column's share of the subspace{first_of(SHOWN, len(shares))}"
    return table(title, ["column", ">share", f">{level} interval"], rows)


def _spectrum(result: ProjectorResult, level: str) -> list[Part]:
    first, last = result.components
    cuts = {
        cut.k: [f"{cut.variance_share:.1%}", f"{cut.max_angle_degrees:.3g}°", "yes" if cut.separated else "no"]
        for cut in result.cuts
    }
    rows = (
        [f"{'* ' * (first <= k <= last)}{k}", f"{value:.5g}", f"{low:.4g} to {high:.4g}", *cuts.get(k, ["", "", ""])]
        for k, (value, (low, high)) in enumerate(zip(result.eigenvalues, result.eigenvalue_intervals, strict=True), 1)
        if k <= SHOWN or abs(k - first) <= 1 or abs(k - last) <= 1
    )
    headers = [">k", ">eigenvalue", f">{level} interval", ">variance in 1-k", ">angle of 1-k", ">separated"]
    return table("Components (* is in the block), and the cut after each", headers, rows)


def _coverage(result: ProjectorResult) -> list[Part]:
    if not result.coverage:
        return []
    cells: dict[tuple[str, str], list[str]] = {}
    for one in result.coverage:
        cells.setdefault((one.law, one.method), []).append(f"{100 * one.coverage:.1f} ± {100 * one.standard_error:.1f}")
    levels = [f">{percent(level)}" for level in sorted({one.level for one in result.coverage})]
    title = f"Coverage in simulated tables of {result.coverage[0].rows:,} rows (percent, ± one standard error)"
    return table(title, ["law", "method", *levels], ([*key, *row] for key, row in cells.items()))
