"""The Python functions beside their peers, on arrays in memory and with everything imported."""

import timeit

import numpy as np

import ngca_cli as ngca
from ngca_cli.numerics.blocks.threads import single_threaded_blas
from tests.benchmarks import peers
from tests.benchmarks.tables import blocks
from tests.benchmarks.timing import show


def invwishart_loop(x):
    with single_threaded_blas():  # its best setting
        return peers.invwishart_loop(x)


CASES = [
    ("rpca", ngca.rpca, peers.fastica, "bimodal", [(1000, 10), (30_000, 25)]),
    ("gaussian_test", ngca.gaussian_test, peers.henze_zirkler, "gaussian", [(500, 5), (8000, 12)]),
    ("projector_ci", lambda x: ngca.projector_ci(x, (1, 2)), invwishart_loop, "spiked", [(500, 8), (5000, 60)]),
    (
        "whiten",
        lambda x: ngca.whiten(x).transform(x),
        peers.pca_whiten,
        "bimodal",
        [(1000, 10), (20_000, 50), (500_000, 30)],
    ),
]


def seconds(function, x):
    once = timeit.timeit(lambda: function(x), number=1)
    return min(timeit.repeat(lambda: function(x), number=1, repeat=int(np.clip(1 / once, 3, 100))))


def milliseconds(seconds):
    return f"{np.format_float_positional(seconds * 1e3, 3, fractional=False, trim='-')} ms"


if __name__ == "__main__":
    for name, ours, peer, kind, shapes in CASES:
        for n, p in shapes:
            x = np.vstack(list(blocks(kind, n, p)))
            a, b = seconds(ours, x), seconds(peer, x)
            ratio = f"{b / a:.1f}× faster" if b > a else f"{a / b:.1f}× its time"
            show(f"`{name}()`, {n:,} × {p}; {peer.__name__}", milliseconds(a), milliseconds(b), ratio)
