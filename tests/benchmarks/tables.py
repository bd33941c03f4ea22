"""Write a benchmark table as Arrow does by default, so that ngca's own writer gives it no advantage."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngca_cli.numerics.planted import Planted
from ngca_cli.tables.write.writers import write_matrix


def blocks(kind, n, p):
    """A model of `ngca simulate`; or "skewed", non-Gaussian in every direction; or "spiked", with two clear PCs."""
    if kind not in ("skewed", "spiked"):
        yield from Planted.of(kind, p).blocks(n)
        return
    rng = np.random.default_rng(0)
    for rows in np.diff([*range(0, n, 50_000), n]):
        if kind == "spiked":
            yield rng.standard_normal((rows, p)) * np.sqrt(np.r_[20, 10, np.linspace(3, 1, p - 2)])
        else:
            sources = rng.gamma(np.linspace(1, 6, p), size=(rows, p))
            yield sources + 0.5 * np.roll(sources, 1, axis=1)


if __name__ == "__main__":
    kind, n, p, path = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    names = [f"c{k}" for k in range(p)]
    if path.endswith(".csv"):
        write_matrix(path, names, (block.round(6) for block in blocks(kind, n, p)))
    else:
        pq.write_table(pa.concat_tables(pa.table(list(block.T), names) for block in blocks(kind, n, p)), path)
