"""What the terminal shows for `rpca`."""

import numpy as np

from ngca_cli.numerics.significance import is_significant, shows_direction
from ngca_cli.reports.layout import Part, extreme_rows, line, loadings_text, sparkline, table
from ngca_cli.reports.wording import counted, p_clause, p_text, percent
from ngca_cli.results.rpca_result import RpcaResult


def _rpca_verdict(result: RpcaResult) -> str:
    d, rank, rest = result.dimension, result.input.rank, result.remainder_p_value
    level, seek = result.parameters["level"], result.parameters["seek"]
    if d == 0 and rest is not None:
        if not shows_direction(rest, 0, level):
            return f"No non-Gaussian direction found ({p_clause(rest)})."
        missed = f"No {seek} found" if seek else "No direction asked for"
        return f"{missed}, but the table is not Gaussian ({p_clause(rest)})."
    doubtful = sum(not is_significant(direction.p_value, level) for direction in result.directions)
    found = f"{counted(d, 'non-Gaussian direction')} out of {rank}"
    if doubtful:
        found = f"{counted(d, 'direction')} out of {rank}, {d - doubtful or 'none'} clearly non-Gaussian"
    if rest is None:
        return f"{found}: the whole space."
    angle = result.max_angle_degrees
    sureness = f"known to within {angle:.2g}° ({percent(level)})" if angle < 90 else "not all of them pinned down"
    remainder = (
        "is not" if shows_direction(rest, d, level) else "may not be" if is_significant(rest, level) else "looks"
    )
    return f"{found}, {sureness}; the rest {remainder} Gaussian ({p_clause(rest)})."


def summarize(result: RpcaResult) -> list[Part]:
    parts: list[Part] = [line(_rpca_verdict(result), "bold")]
    if result.dimension:
        rows = (
            [
                *(one.name, one.shape, f"{one.strength:.2f}", p_text(one.p_value), sparkline(one.histogram)),
                loadings_text(loadings, result.input.columns),
            ]
            for one, loadings in zip(result.directions, result.loadings, strict=True)
        )
        headers = [">", "shape", ">strength", ">p-value", ">histogram", "correlates with"]
        parts += table("Directions, strongest first", headers, rows)
    bands = (
        [
            *(name, f"{band.alpha:.3g}", f"{band.gaussian_value:.4f} ± {band.threshold:.2g}"),
            *(f"{band.values[-1]:.4f}", f"{band.values[0]:.4f}"),
            f"{np.sum(np.abs(band.values - band.gaussian_value) > band.threshold)} of {len(band.values)}",
        ]
        for name, band in result.eigenvalues.items()
    )
    headers = ["matrix", ">alpha", ">Gaussian band", ">lowest", ">highest", ">outside"]
    parts += table("Eigenvalues of the reweighted matrices", headers, bands)
    measure = "distance within the subspace" if result.dimension else "Mahalanobis distance"
    return parts + extreme_rows(result.extreme_rows, measure)
