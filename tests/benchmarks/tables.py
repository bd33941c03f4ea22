"""Write a benchmark table as Arrow does by default, so that ngca's own writer gives it no advantage."""

import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngca_cli.numerics.planted import SIGNALS, Planted
from ngca_cli.tables.write.writers import write_matrix
from tests.truth import autoregressive

KINDS = {
    "spiked": lambda n, p, rng: rng.standard_normal((n, p)) * np.sqrt(np.r_[20, 10, np.linspace(3, 1, p - 2)]),
    "skewed": lambda n, p, rng: (
        (sources := rng.gamma(np.linspace(1, 6, p), size=(n, p))) + 0.5 * np.roll(sources, 1, 1)
    ),
    "dirty": lambda n, p, rng: KINDS["spiked"](n, p, rng) * np.where(rng.random((n, 1)) < 0.02, 6, 1),
    "grouped": lambda n, p, rng: rng.standard_normal((n, p)),
    "series": lambda n, p, rng: autoregressive(n, p, rng) * np.linspace(3, 1, p),
}


def patches(n, p, rng):
    """Real rows: squares of pixels from a photograph, with their three colours."""
    from sklearn.datasets import load_sample_image
    from sklearn.feature_extraction.image import extract_patches_2d

    side = round(np.sqrt(p / 3))
    return (
        extract_patches_2d(load_sample_image("china.jpg"), (side, side), max_patches=n, random_state=0).reshape(n, p)
        * 1.0
    )


def blocks(kind, n, p, seed=0):
    """A model of `ngca simulate`, or one of the kinds above."""
    rng = np.random.default_rng(seed)
    if kind in SIGNALS:
        yield from replace(Planted.of(kind, p), seed=seed).blocks(n)
    elif kind in ("patches", "series"):
        yield KINDS.get(kind, patches)(n, p, rng)
    else:
        yield from (KINDS[kind](rows, p, rng) for rows in np.diff([*range(0, n, 50_000), n]))


if __name__ == "__main__":
    kind, n, p, seed, path = sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5]
    names, parts = [f"c{k}" for k in range(p)], blocks(kind, n, p, seed)
    if path.endswith(".csv"):
        write_matrix(path, names, (block.round(6) for block in parts))
    else:
        table = pa.concat_tables(pa.table(list(block.T), names) for block in parts)
        if kind == "grouped":
            table = table.append_column("group", pa.array(np.random.default_rng(seed).integers(1000, size=n)))
        pq.write_table(table, path)
