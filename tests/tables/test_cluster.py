"""Passes on a real Dask scheduler with two worker processes, all on loopback."""

import json
import logging
import os
import signal
import socket
import sys

import distributed
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngca_cli
from ngca_cli.errors import NgcaError
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan import cluster
from tests.tables.reading import VALUES, lines, refusal
from tests.truth import autoregressive


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running.scheduler_address


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    for part, values in enumerate(np.random.default_rng(0).normal(size=(8, 500, 3))):
        values[part, 0] = np.nan
        columns = {"t": np.arange(500) + 500 * part, "a": values[:, 0], "e": values[:, 1:].tolist()}
        pq.write_table(pa.table(columns), tmp_path / f"parts/{part}.parquet")
    return tmp_path / "parts"


def summarize(folder, address=None, visit=lambda block: None):
    def moments(block):
        visit(block)
        return block.values.T @ block.values, block.numbers.tolist(), [os.getpid()]

    with open_table(folder, ReadOptions(cluster=address)) as table:
        products, numbers, processes = table.fold(moments)
        return products, (numbers, table.skipped, table.explain_missing(len(numbers))), set(processes)


def assert_equals_local(folder, address, visit=lambda block: None):
    products, facts, processes = summarize(folder, address, visit)
    local_products, local_facts, _ = summarize(folder)
    np.testing.assert_allclose(products, local_products, rtol=1e-13)
    assert facts == local_facts
    assert os.getpid() not in processes


def test_results_equal_the_local_ones(folder, address):
    assert_equals_local(folder, address)


def leaves(value):
    inner = value.values() if isinstance(value, dict) else value
    return [leaf for one in inner for leaf in leaves(one)] if isinstance(value, dict | list) else [value]


def messy_rows(kind, rng):
    """Skewed in every direction, with stray rows and copies."""
    x = np.exp(autoregressive(24_000, 5, rng, 0.7 if kind == "series" else 0) / 2) @ rng.standard_normal((5, 5))
    x[::3000] = 100 * rng.standard_normal((8, 5))
    return np.r_[x, x[:6000]]


@pytest.mark.parametrize("kind", ["independent", "series"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rpca", {}),
        ("rpca", {"seek": "outliers", "dim": 1}),
        ("gaussian_test", {"max_outliers": 3}),
        ("whiten", {"robust": True}),
        ("projector_ci", {"robust": True, "standardize": True}),
        ("drift", {}),
    ],
)
def test_whole_results_and_rows_equal_the_local_ones(tmp_path, address, kind, name, options):
    rng, folders = np.random.default_rng(0), [tmp_path / "old", tmp_path / "new"][: 1 + (name == "drift")]
    for folder in folders:
        folder.mkdir()
        for k, part in enumerate(np.split(messy_rows(kind, rng), 3)):
            pq.write_table(pa.table(dict(zip("abcde", part.T, strict=True))), folder / f"{k}.parquet")
    found = []
    for where in (None, address):
        result = getattr(ngca_cli, name)(*folders, cluster=where, output=tmp_path / "rows.parquet", **options)
        found.append(leaves([json.loads(result.to_json()), pq.read_table(tmp_path / "rows.parquet")[::50].to_pylist()]))
        assert result.input.serial == (kind == "series" and name != "whiten")
    assert found[1] == [pytest.approx(one, rel=1e-6, abs=1e-9) if isinstance(one, float) else one for one in found[0]]


def test_an_error_on_a_worker_arrives_as_it_is(folder, address):
    pq.write_table(pa.table({"t": [4000], "a": [np.inf], "e": [[1.0, 2.0]]}), folder / "9.parquet")
    with pytest.raises(NgcaError, match=r"9\.parquet, row 1, column 'a'"):
        summarize(folder, address)


def test_a_worker_killed_midway(folder, address, tmp_path):
    killed = tmp_path / "killed"

    def die_once(block):
        if 2100 in block.numbers and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    assert_equals_local(folder, address, die_once)
    assert killed.exists()


def test_a_local_cluster(folder):
    assert_equals_local(folder, "local")


def test_a_worker_with_another_version(folder, address, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "9.9")
    with pytest.raises(NgcaError, match=rf"has version {ngca_cli.__version__} of ngca-cli, and this is 9\.9"):
        summarize(folder, address)


def test_an_unreachable_scheduler(folder, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:  # bound, so that nothing else can listen there
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal(folder, cluster=address)


def test_what_a_cluster_needs(folder, save, monkeypatch):
    assert "needs Parquet" in refusal(save(lines()), cluster="local")
    assert "needs Parquet" in refusal(VALUES, cluster="local")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "ngca-cli[cluster]" in refusal(folder, cluster="local")
