import io
import json
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from ngca_cli.cli.simulate_command import MODELS
from ngca_cli.numerics.planted import SIGNALS
from tests.truth import gaussian

COMMANDS = ("whiten", "test-gaussian", "rpca", "projector-ci")
every_command = pytest.mark.parametrize("command", COMMANDS)
with_scores = pytest.mark.parametrize("command", ["whiten", "rpca", "projector-ci"])
PENGUINS, IRIS = "sample_data/penguins.csv", "sample_data/iris.csv"


@every_command
@pytest.mark.parametrize("options", [[], ["--by", "species"]])
def test_json_follows_the_schema_and_loads_whole(cli, command, options):
    done = cli(command, PENGUINS, "-x", "year", "--json", "-", *options)
    assert done.json["command"] == command
    assert (done.json["input"]["rows_read"], done.json["input"]["rows_used"]) == (344, 342)
    assert "island" in done.err
    Path("saved.json").write_text(done.out)
    assert ngca.load("saved.json").to_json() == done.out


@every_command
def test_csv_and_parquet_agree(cli, command):
    text, parquet = (cli(command, f"sample_data/planted.{kind}", "--json", "-").json for kind in ("csv", "parquet"))
    assert text["check"] == parquet["check"]
    np.testing.assert_allclose(text["mean"], parquet["mean"])


def test_pca_misses_what_rpca_finds_in_the_planted_sample(cli):
    truth = ngca.simulate("three-clusters", rows=600, columns=8).transform("sample_data/planted.csv")

    def explained(command, *options):
        scores = pd.read_csv(io.StringIO(cli(command, "sample_data/planted.csv", *options, "-o", "-").out))
        return np.sum(np.corrcoef(truth.T, scores.T)[:2, 2:] ** 2) / 2

    assert explained("projector-ci", "--components", "1-2") < 0.05 < 0.98 < explained("rpca")


@with_scores
@pytest.mark.parametrize("by", [[], ["--by", "species"]])
def test_output_has_a_row_for_each_row_and_apply_repeats_it(cli, command, by):
    some = ["--dim", 1] * (command == "rpca" and bool(by))  # within a species there may be no direction to write
    assert cli(command, PENGUINS, "-x", "year", *by, *some, "-o", "fit.csv", "--json", "fit.json").status == 0
    table, fitted = pd.read_csv(PENGUINS), pd.read_csv("fit.csv")
    labels = ["species", "island", "sex", "year"]
    pd.testing.assert_frame_equal(fitted[labels], table[labels])
    assert fitted.drop(columns=labels).loc[3].isna().all()
    assert fitted.shape[1] > 4
    table.iloc[:, ::-1].to_csv("reordered.csv", index=False)
    applied = pd.read_csv(io.StringIO(cli("apply", "fit.json", "reordered.csv").out))
    pd.testing.assert_frame_equal(applied[fitted.columns], fitted)


def test_constant_and_dependent_columns_are_not_written(cli, csv):
    path = csv(pd.DataFrame(gaussian(50, 2), columns=["a", "b"]).assign(one=1, twice=lambda t: 2 * t.a, tag="t"))
    assert cli("whiten", path, "-o", "white.parquet", "--check").status == 1
    assert list(pd.read_parquet("white.parquet")) == ["tag", "a", "b"]


def test_apply_refuses_what_it_cannot_use(cli):
    cli("whiten", IRIS, "--json", "white.json")
    cli("test-gaussian", IRIS, "--json", "test.json")
    saved = json.loads(Path("white.json").read_text())
    Path("newer.json").write_text(json.dumps(saved | {"schema_version": 99}))
    Path("cut.json").write_text(json.dumps(saved)[:100])
    Path("short.json").write_text(json.dumps(saved | {"mean": [1]}))
    cli("apply", "white.json", PENGUINS).assert_refused("lacks", "sepal_length")
    cli("apply", "newer.json", IRIS).assert_refused("99", "upgrade")
    Path("deep.json").write_text("[" * 200_000 + "]" * 200_000)
    cli("apply", "deep.json", IRIS).assert_refused("deep.json", "not an ngca result")
    cli("apply", "cut.json", IRIS).assert_refused("cut.json")
    cli("apply", "short.json", IRIS).assert_refused("short.json")
    cli("apply", "absent.json", IRIS).assert_refused("absent.json")
    cli("apply", "test.json", IRIS).assert_refused("no scores")
    cli("apply", "white.json", IRIS, "-o", "white.json").assert_refused("also an input")


@pytest.mark.parametrize("model", SIGNALS)
def test_simulated_truth_recovers_a_standardized_signal(cli, model):
    assert model in MODELS
    truth = cli("simulate", model, "-n", 20_000, "-p", 5, "-o", "table.parquet", "--json", "-").json
    latent = pd.read_parquet("table.parquet").to_numpy() @ np.linalg.inv(truth["mixing"])
    np.testing.assert_allclose(np.cov(latent.T), np.eye(5), atol=0.06)
    np.testing.assert_allclose(latent.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(
        np.reshape(truth["basis"], (-1, 5)), np.linalg.inv(truth["mixing"]).T[: truth["dimension"]]
    )


def test_a_group_gets_the_result_that_it_would_get_alone(cli, csv, iris):
    grouped = cli("test-gaussian", IRIS, "--by", "species", "--json", "-").json["groups"]
    alone = cli("test-gaussian", csv(iris[50:100]), "--json", "-").json
    assert list(grouped) == ["setosa", "versicolor", "virginica"]
    assert grouped["versicolor"]["p_value"] == pytest.approx(alone["p_value"], rel=1e-4)
    assert grouped["versicolor"]["extreme_rows"][0]["row"] == 50 + alone["extreme_rows"][0]["row"]


@pytest.mark.parametrize("command", ["test-gaussian", "rpca"])
def test_checks_allow_for_the_number_of_groups(cli, csv, command):
    frame = pd.DataFrame(gaussian(4000, 2), columns=["a", "b"]).assign(batch=np.arange(4000) // 50)
    done = cli(command, csv(frame), "--by", "batch", "--check", "--json", "-")
    assert any(group.get("dimension") or group.get("gaussian") is False for group in done.json["groups"].values())
    assert done.status == 0
    frame.loc[frame.batch == 7, "a"] **= 6
    done = cli(command, csv(frame), "--by", "batch", "--check")
    assert done.status == 1
    assert "1 of 80 groups fail" in done.err


def test_a_group_too_small_to_check_is_never_a_pass(cli, csv):
    path = csv(pd.DataFrame(gaussian(103, 2)).add_prefix("c").assign(lot=["big"] * 100 + ["tiny"] * 3))
    assert list(cli("test-gaussian", path, "--by", "lot", "--json", "-").json["skipped_groups"]) == ["tiny"]
    assert cli("test-gaussian", path, "--by", "lot", "--check", "--junit", "report.xml").status == 2
    assert ET.parse("report.xml").getroot().get("errors") == "1"


def test_drift_is_checked_group_by_group(cli, csv, iris):
    cli("projector-ci", IRIS, "--by", "species", "--components", 1, "--json", "before.json")
    changed = iris.assign(sepal_width=iris.sepal_width * np.where(iris.species == "virginica", 10, 1))
    done = cli("projector-ci", csv(changed), "--by", "species", "--reference", "before.json", "--check", "--json", "-")
    assert done.status == 1
    assert [group["drift"]["drifted"] for group in done.json["groups"].values()] == [False, False, True]


def test_a_plain_basis_file_is_matched_by_name(cli, csv, iris):
    basis = pd.DataFrame(ngca.projector_ci(iris, (1, 2)).basis, columns=iris.columns[:4])
    result = cli("projector-ci", IRIS, "--reference", csv(basis.iloc[:, ::-1]), "--json", "-").json
    assert result["drift"]["distance_squared"] < 1e-20


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["whiten", IRIS], 0),
        (["drift", IRIS, IRIS], 0),
        (["test-gaussian", IRIS], 1),
        (["test-gaussian", IRIS, "--tolerance", 1], 0),
        (["rpca", "sample_data/planted.csv"], 1),
        (["rpca", "sample_data/planted.csv", "--expect-dim", 2], 0),
        (["projector-ci", IRIS, "--components", 1, "--max-angle", 20], 0),
        (["projector-ci", IRIS, "--components", 1, "--max-angle", 0.5], 1),
    ],
)
def test_a_check_sets_the_status_and_still_writes_its_files(cli, arguments, status):
    assert cli(*arguments, "-q") == (0, "", "")
    done = cli(*arguments, "-q", "--check", "--json", "result.json", "--junit", "report.xml")
    check = ngca.load("result.json").check
    assert done == (status, "", f"check failed: {check.message}\n" * status)
    assert bool(check) == check.passed == (status == 0)
    assert [one.text for one in ET.parse("report.xml").findall(".//testcase/failure")] == [check.message] * status


@every_command
@pytest.mark.parametrize(
    ("content", "cause"), [(None, "table.csv"), ("", "empty"), ("a,b\n", "no rows"), ("a,b\nx,y\nu,v\n", "numeric")]
)
def test_unreadable_input_is_one_line(cli, command, content, cause):
    if content is not None:
        Path("table.csv").write_text(content)
    cli(command, "table.csv", "--check").assert_refused("table.csv", cause)


@pytest.mark.parametrize(
    "arguments",
    [
        "whiten --method nope",
        "whiten --pca 9",
        "whiten --seed -1",
        "whiten --nonsense",
        "whiten --plot figure.gif",
        "whiten --color species",
        "rpca --dim 5",
        "rpca --dim two",
        "rpca --max-dim 0",
        "rpca --level 95",
        "rpca --level nan",
        "rpca --alpha1 -0.3",
        "rpca --alpha2 0.5",
        "rpca --beta1 0",
        "rpca --seek gold",
        "test-gaussian --draws 5",
        "test-gaussian --tolerance -1",
        "test-gaussian --tests some",
        "projector-ci --components 0-1",
        "projector-ci --components 3-2",
        "projector-ci --components 1-5",
        "projector-ci --components 1,3",
        "projector-ci --max-angle 100",
        "projector-ci --prior-b 0",
    ],
)
def test_a_bad_option_is_one_line_that_names_it(cli, arguments):
    command, flag, *value = arguments.split()
    cli(command, IRIS, flag, *value).assert_refused(flag)


def test_outputs_are_checked_before_the_input_is_read(cli):
    before = Path(IRIS).read_bytes()
    cli("whiten", IRIS, "-o", IRIS).assert_refused("also an input")
    cli("whiten", "absent.csv", "--json", "nowhere/result.json").assert_refused("nowhere")
    cli("whiten", IRIS, "-o", "-", "--json", "-").assert_refused("standard output")
    assert Path(IRIS).read_bytes() == before


def test_a_crash_exits_2_and_shows_its_traceback_only_on_request(cli, monkeypatch):
    monkeypatch.setattr("ngca_cli.analyses.whiten.whitening_matrix", lambda *_: 1 / 0)
    plain, debugged = cli("whiten", IRIS), cli("whiten", IRIS, "--debug")
    assert (plain.status, len(plain.err.splitlines()), debugged.status) == (2, 1, 2)
    assert "Traceback" in debugged.err
