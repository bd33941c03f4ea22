import json
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from ngca_cli.results.schema import result_schema
from tests.conftest import VALIDATOR
from tests.truth import gaussian

ROOT = Path(__file__).parents[2]
NAMES = ["weight [kg]", "[/b]", "$x$", "<a>", "=1+1"]
every_command = pytest.mark.parametrize("command", ["whiten", "test-gaussian", "rpca", "projector-ci"])


@pytest.fixture
def awkward(csv):
    frame = pd.DataFrame(np.exp(gaussian(300, 5)) * [9, 5, 3, 2, 1], columns=NAMES)
    return csv(frame.assign(kind=["$a^$ <&>", "_b\x1b[31m"] * 150))


@every_command
def test_names_stay_plain_text_everywhere(cli, awkward, command):
    done = cli(command, awkward, "--junit", "report.xml", "--plot", "figure.svg", "--color", "kind")
    assert done.status == 0
    assert all(name in done.out for name in NAMES)
    drawn = {text.text for text in ET.parse("figure.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"$a^$ <&>", "_b [31m"} <= drawn
    assert ET.parse("report.xml").getroot().get("tests") == "1"


def test_group_names_stay_plain_text(cli, awkward):
    done = cli("test-gaussian", awkward, "--by", "kind", "--junit", "report.xml", "--plot", "figure.png", "--check")
    assert "\x1b" not in done.out + done.err
    assert "$a^$ <&>" in ET.parse("report.xml").find(".//testcase").get("name")


def test_names_survive_in_written_rows(cli, awkward):
    cli("whiten", awkward, "-o", "white.csv")
    assert list(pd.read_csv("white.csv")) == ["kind", *NAMES]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_come_in_three_formats_with_stable_bytes(cli, suffix, start):
    figures = set()
    for _ in range(4):
        cli("rpca", "sample_data/iris.csv", "--plot", f"figure.{suffix}")
        figures.add(Path(f"figure.{suffix}").read_bytes())
    assert [figure[: len(start)] for figure in figures] == [start]


@every_command
def test_one_gaussian_column_can_be_shown_and_drawn(cli, csv, command):
    assert cli(command, csv(gaussian(100, 1)), "--plot", "figure.png").status == 0
    assert Path("figure.png").stat().st_size > 5000


def test_rpca_leads_with_its_verdict(cli):
    shown = cli("rpca", "sample_data/planted.csv").out
    parts = ["2 non-Gaussian directions", "ng1  clusters", "Gaussian band", "Most extreme rows"]
    assert [shown.index(part) for part in parts] == sorted(shown.index(part) for part in parts)


def test_the_documented_schema_is_current():
    assert json.loads((ROOT / "docs/result.schema.json").read_text()) == result_schema()


@pytest.mark.parametrize("path", sorted((ROOT / "tests/saved").glob("*.json")), ids=lambda path: path.stem)
def test_results_of_every_released_format_open_whole(path):
    """These files are never regenerated: a new format adds its own."""

    def kept(now, then):
        if isinstance(then, dict):
            return {key: kept(now[key], value) for key, value in then.items() if key != "schema_version"}
        return [kept(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now

    saved, opened = json.loads(path.read_text()), json.loads(ngca.load(path).to_json())
    VALIDATOR.validate(opened)
    assert kept(opened, saved) == kept(saved, saved)


def test_the_verdict_never_contradicts_its_evidence(cli, csv):
    assert (
        "No outliers found, but the table is not Gaussian"
        in cli("rpca", "sample_data/planted.csv", "--seek", "outliers").out
    )
    assert "none clearly non-Gaussian" in cli("rpca", csv(gaussian(200, 3)), "--dim", 3).out
