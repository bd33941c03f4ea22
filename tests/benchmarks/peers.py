"""What people run without ngca. Each imports only what it needs, as its process is timed whole."""

import sys


def read(path):
    import pandas as pd

    return pd.read_csv(path) if str(path).endswith(".csv") else pd.read_parquet(path)


def fastica(table):
    import warnings

    from sklearn.decomposition import FastICA

    with warnings.catch_warnings(action="ignore"):
        return FastICA(whiten="unit-variance", random_state=0).fit(table)


def least_gaussian(ica, x, count):
    """The components that log cosh ranks first."""
    import numpy as np

    sources = ica.transform(x)
    contrast = np.abs((np.logaddexp(sources, -sources) - np.log(2)).mean(axis=0) - 0.3746)
    return ica.components_[np.argsort(-contrast)[:count]]


def henze_zirkler(table):
    import pingouin

    return pingouin.multivariate_normality(table)


def ics(table):
    from icspylab import ICS

    return ICS(S1="tcov", S2="cov").fit_transform(table)


def min_cov_det(table, target):
    from sklearn.covariance import MinCovDet

    table.assign(distance=MinCovDet(random_state=0).fit(table).dist_ ** 0.5)[["distance"]].to_csv(target)


def classifier(baseline, path):
    import numpy as np
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score

    new = read(path)
    is_new = np.arange(len(baseline) + len(new)) >= len(baseline)
    return cross_val_score(HistGradientBoostingClassifier(), np.vstack([baseline, new]), is_new, scoring="roc_auc")


def invwishart_loop(table, draws=2000):
    import numpy as np
    from scipy.stats import invwishart

    n, p = table.shape
    scatter = np.cov(table, rowvar=False) * (n - 1)
    basis, posterior = np.linalg.eigh(scatter)[1][:, -2:], invwishart(n + p, scatter, seed=0)
    overlaps = [np.linalg.eigh(posterior.rvs())[1][:, -2:].T @ basis for _ in range(draws)]
    return np.quantile([4 - 2 * np.sum(overlap**2) for overlap in overlaps], 0.95)


def pca_whiten(table, target=None):
    import pandas as pd
    from sklearn.decomposition import PCA

    white = PCA(whiten=True).fit_transform(table)
    return pd.DataFrame(white, columns=table.columns).to_parquet(target) if target else white


def floor(*paths):
    """Read the file with Arrow and form XᵀX, by the fastest way we know: streamed, and without pandas."""
    import pyarrow.parquet as pq

    blocks = (
        batch.to_tensor(row_major=False).to_numpy() for path in paths for batch in pq.ParquetFile(path).iter_batches()
    )
    return sum(block.T @ block for block in blocks)


if __name__ == "__main__":
    name, path, *rest = sys.argv[1:]
    floor(path, *rest) if name == "floor" else globals()[name](read(path), *rest)
