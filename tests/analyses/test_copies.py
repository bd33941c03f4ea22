"""Rows that repeat exactly add no evidence, unless they repeat by nature."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.blocks import copies
from ngca_cli.numerics.covariance.repeats import copies_among
from ngca_cli.tables import source
from ngca_cli.tables.table import Table
from tests.truth import autoregressive, gaussian

G = gaussian(400, 4) * [4, 2, 1, 1]
RNG = np.random.default_rng(1)
COMMON = gaussian(2000, 1, 2)


def test_a_file_given_twice_gives_the_answer_of_one(cli, csv):
    name, again = csv(G), csv(G, "again.csv")
    once, twice = (cli("test-gaussian", *names, "--json", "-").json for names in ([name], [name, again]))
    assert twice["p_value"] == pytest.approx(once["p_value"], rel=1e-3)
    assert any(note.startswith("400 of 800 rows are exact copies") for note in twice["notes"])


def test_copies_shrink_no_radius_and_make_no_direction():
    thrice = np.repeat(G, 3, axis=0)
    assert ngca.projector_ci(thrice, 1).radius_squared == pytest.approx(
        ngca.projector_ci(G, 1).radius_squared, rel=1e-3
    )
    assert ngca.rpca(thrice).dimension == 0


def test_whiten_keeps_them():
    x = np.r_[G, G[:100]]
    np.testing.assert_allclose(np.cov(ngca.whiten(x).transform(x).T), np.eye(4), atol=1e-10)


@pytest.mark.parametrize(
    "x", [G, G[:, :1], G.round(1), np.c_[G[:, 0], G[:, 1] > 0], gaussian(60, 40)], ids=lambda x: str(x.shape)
)
def test_every_later_copy_is_found(x):
    n = len(x)
    for places in (np.arange(2 * n) % n, np.arange(n + n // 5) % n, RNG.integers(n, size=n)):
        firsts = np.unique(x[places], axis=0, return_index=True)[1]
        np.testing.assert_array_equal(np.flatnonzero(~copies_among(x[places])), np.sort(firsts))


def test_one_stuck_record_is_found():
    assert copies_among(np.r_[G, np.tile(G[0], (30, 1))]).sum() == 30


NATURAL = {
    "ratings": np.clip((COMMON + 0.4 * gaussian(2000, 12)).round(), -2, 2),
    "counts": RNG.poisson(3, (2000, 4)),
    "logged counts": np.log1p(RNG.geometric(0.02, (2000, 1))),
    "one rounded column": COMMON.round(3),
    "two rounded columns": gaussian(5000, 2).round(2),
    "rows of zeros": np.exp(gaussian(2000, 4)) * (COMMON > 0),
    "indicators": np.hstack([np.eye(10)[RNG.integers(10, size=2000)] for _ in range(3)]),
    "ten kinds of row": G[RNG.integers(10, size=1000)],
}


@pytest.mark.parametrize("name", NATURAL)
def test_rows_that_repeat_by_nature_are_no_copies(name):
    x = NATURAL[name]
    assert len(np.unique(x, axis=0)) < 0.99 * len(x)
    assert not copies_among(x).any()


def test_a_tall_table_is_cleared_in_several_passes(monkeypatch):
    x = gaussian(40_000, 3) * [3, 2, 1]
    monkeypatch.setattr(copies, "_ROWS_A_PASS", 15_000)
    monkeypatch.setattr(source, "MEGABYTE", 30_000)
    result = ngca.projector_ci(np.r_[x, x[::4]], 1, draws=19)
    assert result.notes[0].startswith("10,000 of 50,000 rows")
    np.testing.assert_allclose(result.mean, x.mean(axis=0))


def test_a_table_without_copies_takes_no_pass_to_show_it(monkeypatch):
    passes, fold = [], Table.fold
    monkeypatch.setattr(Table, "fold", lambda *arguments: passes.append(1) or fold(*arguments))
    ngca.projector_ci(gaussian(50_000, 3), 1, draws=19)
    assert len(passes) == 2  # the second moments, and the fourth


def test_a_cluster_gives_the_local_answer(tmp_path):
    x = autoregressive(6000, 3, np.random.default_rng(0), 0.6) * [3, 2, 1]
    x[17] = 40
    x = np.c_[x, x.sum(axis=1)].round(2)
    for k, part in enumerate(np.split(np.r_[x, x[:2000]], 4)):
        pq.write_table(pa.table(dict(zip("abcd", part.T, strict=True))), tmp_path / f"{k}.parquet")
    options = {"robust": True, "reference": np.eye(3)[:1]}
    local, remote = (ngca.projector_ci(tmp_path, cluster=cluster, **options) for cluster in (None, "local"))
    assert (remote.input, remote.notes, remote.outliers.rows) == (local.input, local.notes, [18, 6018])
    assert (remote.input.serial, remote.input.rank) == (True, 3)
    assert (remote.radius_squared, remote.drift.p_value) == pytest.approx((local.radius_squared, local.drift.p_value))
