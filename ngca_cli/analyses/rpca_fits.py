"""The two methods of `rpca`, each from a prepared table to its subspace and the eigenvalues of Φ and Ψ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ngca_cli.analyses.prepare import Prepared
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.linalg import in_order
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.reweighted import algorithm_one
from ngca_cli.numerics.reweighted.algorithm_one import Setting
from ngca_cli.numerics.reweighted.thresholds import PHI, PSI, Band
from ngca_cli.numerics.significance import false_alarm_rate
from ngca_cli.numerics.subspace.counting import Search
from ngca_cli.numerics.subspace.sample import Sample
from ngca_cli.numerics.subspace.search import Subspace, as_published, find_subspace
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.results.rpca_result import Eigenvalues


class Fit(NamedTuple):
    subspace: Subspace
    eigenvalues: list[Eigenvalues]  # of Φ and Ψ
    estimates: dict[str, Floats] | None  # Algorithm 1's two


def _settings(options: RpcaOptions, pair_rows: int) -> list[Setting]:
    return [Setting(PHI, options.alpha1, options.beta1), Setting(PSI, options.alpha2, options.beta2, pair_rows)]


def _in_table(prepared: Prepared, directions: Floats, errors: Data) -> Floats:
    """Orthonormal directions of the table, from those of its prediction errors."""
    return in_order(directions @ errors.spectrum.whitener @ prepared.data.spectrum.root)


def _search(prepared: Prepared, options: RpcaOptions, errors: Data | None, alpha: float, hints: Floats) -> Search:
    data = prepared.data
    is_widened = options.seek == "outliers" and not errors
    sample = Sample.with_far_rows(data) if is_widened else Sample.drawn(data, is_series=bool(errors))
    unpredicted = Sample.of(errors.sample.values[: sizes.search_rows(data.p)] @ data.whitener.T) if errors else None
    return Search(data, options, alpha, sample, unpredicted, hints)


def refined(prepared: Prepared, options: RpcaOptions) -> Fit:
    data, settings = prepared.data, _settings(options, sizes.pair_rows(prepared.data.p))
    phi, psi = (setting.band(data, data.p) for setting in settings)
    psi_values, psi_vectors = algorithm_one.spectrum(data, np.eye(data.p), psi)
    errors = prepared.innovations() if prepared.input.serial else None
    found = find_subspace(_search(prepared, options, errors, phi.alpha, psi_vectors[[0, -1]]))
    spectra = [(phi, np.linalg.eigvalsh(found.profile.phi.matrix)), (psi, psi_values)]
    if errors:  # the bands hold for independent rows
        bands = [setting.band(errors, data.p) for setting in settings]
        spectra = [(band, algorithm_one.spectrum(errors, np.eye(data.p), band)[0]) for band in bands]
    rate = false_alarm_rate(options.level, len(settings))
    pairs = zip(spectra, settings, strict=True)
    return Fit(found, [_report(band, values, one.beta or band.threshold(rate)) for (band, values), one in pairs], None)


def published(prepared: Prepared, options: RpcaOptions) -> Fit:
    """Its thresholds need independent rows, so a series is taken by its prediction errors."""
    errors = prepared.innovations() if prepared.input.serial else None
    data = errors or prepared.data
    fit = algorithm_one.reweighted_pca(data, _settings(options, sizes.paper_pair_rows(data.p)), options)
    fit = replace(fit, basis=_in_table(prepared, fit.basis, data))
    found = as_published(_search(prepared, options, errors, fit.estimates[0].band.alpha, fit.basis[:0]), fit)
    phi, psi = (prepared.score_weights(_in_table(prepared, one.outlying, data)) for one in fit.estimates)
    return Fit(found, [_report(one.band, one.values, one.beta) for one in fit.estimates], {"phi": phi, "psi": psi})


def _report(band: Band, ascending: Floats, beta: float) -> Eigenvalues:
    return Eigenvalues(band.alpha, band.gaussian_value, beta, ascending[::-1], band.n)
