"""What the terminal shows for `projector-ci`."""

from ngca_cli.reports.layout import SHOWN, Part, line, table
from ngca_cli.reports.wording import first_of, p_clause, percent
from ngca_cli.results.projector_result import ProjectorResult, block_name


def summarize(result: ProjectorResult) -> list[Part]:
    name, level = block_name(result.components), percent(result.parameters["level"])
    if result.separated:
        verdict = (
            f"The true subspace of {name} is within {result.max_angle_degrees:.3g}° of the computed one "
            f"({level}, {result.parameters['method']}; squared radius {result.radius_squared:.3g})."
        )
    else:
        suggested = result.suggested_components
        remedy = f"The nearest separated block is {block_name(suggested)}." if suggested else "No block is separated."
        verdict = f"Not separated: an eigenvalue at the edge of {name} may be tied, so the angle is 90°. {remedy}"
    parts: list[Part] = [line(verdict, "bold" if result.separated else "bold red")]
    if drift := result.drift:
        parts.append(
            line(
                f"{'Drifted' if drift.drifted else 'No drift shown'}: {drift.angle_degrees:.3g}° from the reference "
                f"(squared distance {drift.distance_squared:.3g}, {p_clause(drift.p_value)})."
            )
        )
    parts += _spectrum(result, level)
    shares = sorted(result.column_shares, key=lambda column: -column.share)
    rows = ([column.name, f"{column.share:.3f}", f"{column.low:.3f} to {column.high:.3f}"] for column in shares[:SHOWN])
    title = f"Each column's share of the subspace{first_of(SHOWN, len(shares))}"
    return parts + table(title, ["column", ">share", f">{level} interval"], rows) + _coverage(result)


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
