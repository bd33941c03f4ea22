"""Rows through a result and back, in memory and between files."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngca_cli as ngca
from ngca_cli.options.whiten_options import METHODS
from ngca_cli.tables.scan import grouping

X = np.random.default_rng(0).exponential(size=(300, 5)) @ np.random.default_rng(1).normal(size=(5, 5)) + 3


@pytest.mark.parametrize("method", METHODS)
def test_whitening_is_undone_exactly_whatever_the_units(method):
    x = X * [1e-9, 1, 1e9, 1e3, 1e-4]
    result = ngca.whiten(x, method=method)
    np.testing.assert_allclose(result.inverse_transform(result.transform(x)), x, rtol=1e-9)


@pytest.mark.parametrize(
    "fit",
    [
        lambda x: ngca.whiten(x, pca=2),
        lambda x: ngca.whiten(x, pca=2, method="zca"),
        lambda x: ngca.projector_ci(x, components=(2, 3)),
        lambda x: ngca.projector_ci(x, components=(1, 2), standardize=True),
        lambda x: ngca.projector_ci(x, components=(1, 2), standardize=True, pca=4),
    ],
)
def test_the_inverse_is_the_regression_of_the_columns_on_the_scores(fit):
    x = X * [1, 30, 0.1, 5, 1]
    result = fit(x)
    design = np.c_[np.ones(len(x)), result.transform(x)]
    np.testing.assert_allclose(result.inverse_transform(design[:, 1:]), design @ np.linalg.lstsq(design, x, None)[0])


def test_the_truth_of_a_simulation_turns_its_signal_back(workspace):
    truth = ngca.simulate("ring", rows=20_000, columns=4, output="t.parquet")
    x, signal = pd.read_parquet("t.parquet").to_numpy(), truth.transform("t.parquet")
    noise = x - truth.inverse_transform(signal)
    np.testing.assert_allclose(truth.transform(noise), 0, atol=1e-9)
    assert np.abs(np.corrcoef(noise.T, signal.T)[:4, 4:]).max() < 4 / np.sqrt(len(x))


@pytest.mark.parametrize("by", [[], ["--by", "species"]])
def test_the_command_goes_there_and_back_with_labels(cli, iris, by, monkeypatch):
    iris.sample(frac=1, random_state=0).to_csv("in.csv", index=False)
    assert cli("whiten", "in.csv", "--method", "pca", "--json", "w.json", "-o", "z.csv", *by).status == 0
    monkeypatch.setattr(grouping, "sort_into_groups", None)  # applying needs no pass that sorts
    assert cli("apply", "w.json", "z.csv", "--inverse", "-o", "back.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("back.csv")[list(iris)], pd.read_csv("in.csv"), rtol=1e-12)
    cli("apply", "w.json", "in.csv", "--inverse").assert_refused("lacks 'pc1'", "scores")


@pytest.mark.parametrize("options", [[], ["--method", "pca"], ["--pca", 5]])
@pytest.mark.parametrize("as_text", [False, True])
def test_an_embedding_goes_out_and_comes_back_as_one_list(cli, options, as_text):
    lists = [None, *np.insert(X, 2, 7, axis=1).tolist()]  # a constant element is left out
    frame = pd.DataFrame({"text": "x", "e": lists})
    frame.to_csv(source := "in.csv", index=False) if as_text else frame.to_parquet(source := "in.parquet")
    assert cli("whiten", source, "-o", "z.parquet", "--json", "w.json", *options).status == 0
    white = pq.read_table("z.parquet").to_pydict()
    assert (list(white), white["e"][0]) == (["text", "e"], None)
    np.testing.assert_allclose(np.cov(np.transpose(white["e"][1:])), np.eye(5), atol=1e-10)
    assert cli("apply", "w.json", "z.parquet", "--inverse", "-o", "back.parquet").status == 0
    np.testing.assert_allclose(pq.read_table("back.parquet")["e"].to_pylist()[1:], X)


def test_lists_keep_their_place_among_other_columns(cli):
    pq.write_table(pa.table({"a": X[:, 0], "e": X[:, 1:3].tolist(), "f": X[:, 3:].tolist()}), "in.parquet")
    for target in ("z.parquet", "z.csv"):
        assert cli("whiten", "in.parquet", "-o", target).status == 0
    assert pq.read_schema("z.parquet").names == ["a", "e", "f"]
    np.testing.assert_allclose(
        np.column_stack(list(pq.read_table("z.parquet").to_pydict().values())), pd.read_csv("z.csv")
    )


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.RecordBatch.from_pydict])
def test_a_table_comes_back_as_its_own_kind(kind):
    table = kind({"a": [None, *X[1:, 0].tolist()], "b": X[:, 1], "name": ["x"] * len(X)})
    result = ngca.whiten(table)
    back = result.inverse_transform(result.transform(table))
    assert type(back) is type(table)
    columns = pa.table(back.collect() if kind is pl.LazyFrame else back).to_pydict()
    assert (list(columns), columns["b"][0]) == (["a", "b"], None)
    np.testing.assert_allclose(columns["b"][1:], X[1:, 1])


def test_a_notebook_shows_the_summary_as_text():
    shown = ngca.whiten(pd.DataFrame({"a": X[:, 0], "<b>": 1}))._repr_html_()
    assert "Whitened 1 column" in shown
    assert "&lt;b&gt;" in shown
    assert "<b>" not in shown


@pytest.mark.parametrize("target", ["t.csv", "t.parquet"])
def test_a_simulation_that_the_disk_cannot_hold_is_refused_at_once(cli, monkeypatch, target):
    cli("simulate", "ring", "--rows", 10**15, "-o", target).assert_refused("free on its disk")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=51 * 10**6))
    cli("simulate", "ring", "--rows", 20_000, "-o", target).assert_refused("the 1 MB free")
    assert not Path(target).exists()
    assert cli("simulate", "ring", "--rows", 2000, "-o", target).status == 0
