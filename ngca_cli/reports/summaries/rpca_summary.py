"""What the terminal shows for `rpca`."""

import numpy as np

from ngca_cli.errors import listing
from ngca_cli.numerics.significance import is_significant, shows_direction
from ngca_cli.reports.layout import SHOWN, Part, extreme_rows, line, loadings_text, sparkline, table
from ngca_cli.reports.wording import counted, p_clause, p_text, percent
from ngca_cli.results.rpca_result import RpcaResult

_TELLING = 45  # degrees: within it, two spans have more in common than not


def verdict(result: RpcaResult) -> str:
    """The sentence on top, in the terminal and in the figure."""
    d, rest, level = result.dimension, result.remainder_p_value, result.parameters["level"]
    shared = result.shared_tails_p_value
    if d == 0 and rest is not None:
        if shows_direction(rest, 0, level):
            missed = f"No {seek} found" if (seek := result.parameters["seek"]) else "No direction asked for"
            return f"{missed}, but the table is not Gaussian ({p_clause(rest)})."
        tails = "" if shared is None else f", but all directions share heavy tails ({p_clause(shared)})"
        return f"No non-Gaussian direction found ({p_clause(rest)}){tails}."
    found = f"{counted(d, 'non-Gaussian direction')} out of {result.input.rank}"
    if doubtful := sum(not is_significant(direction.p_value, level) for direction in result.directions):
        found = f"{counted(d, 'direction')} out of {result.input.rank}, {d - doubtful or 'none'} clearly non-Gaussian"
    if rest is None:
        return f"{found}, the whole space{_sureness(result, d - 1) if d > 1 else ''}."
    looks = "is not" if shows_direction(rest, d, level) else "may not be" if is_significant(rest, level) else "looks"
    tails = (
        "" if shared is None else f", {'apart from' if looks == 'looks' else 'even without'} heavy tails that it shares"
    )
    return f"{found}{_sureness(result, d)}; the rest {looks} Gaussian ({p_clause(rest)}){tails}."


def _sureness(result: RpcaResult, most: int) -> str:
    """Of all directions if their angle tells something, and otherwise of as many leading ones as can be."""
    angles = {k: one.max_angle_degrees for k, one in enumerate(result.directions[:most], 1) if one.max_angle_degrees}
    if most == result.dimension and result.max_angle_degrees < 90:
        angles[most] = result.max_angle_degrees
    if not angles:
        return ", not pinned down"
    k = max((k for k, angle in angles.items() if angle < _TELLING), default=min(angles, key=angles.__getitem__))
    which = "" if k == result.dimension else "the first " if k == 1 else f"the first {k} "
    return f", {which}known to within {angles[k]:.2g}° ({percent(result.parameters['level'])})"


def summarize(result: RpcaResult) -> list[Part]:
    parts: list[Part] = [line(verdict(result), "bold")]
    if result.dimension:
        rows = (
            [
                *(one.name, one.shape, f"{one.strength:.2f}", p_text(one.p_value)),
                f"{one.max_angle_degrees:.2g}°" if one.max_angle_degrees else "",
                *(sparkline(one.histogram), loadings_text(loadings, result.input.columns)),
            ]
            for one, loadings in zip(result.directions, result.loadings, strict=True)
        )
        headers = [">", "shape", ">strength", ">p-value", ">angle so far", ">histogram", "correlates with"]
        parts += table("Directions", headers, rows)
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
    parts += extreme_rows(result.extreme_rows, measure)
    if (outliers := result.outliers) and outliers.count:
        title = (
            f"{counted(outliers.count, 'outlier')} (robust distance above {outliers.cutoff:.3g}), the farthest first"
        )
        parts += [line(""), line(title, "bold"), line(listing(outliers.rows, SHOWN))]
    return parts
