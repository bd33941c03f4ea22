import json
import xml.etree.ElementTree as ET
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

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


@pytest.mark.parametrize("command", ["whiten", "test-gaussian", "rpca", "projector-ci", "drift"])
def test_markdown_shows_what_the_terminal_shows_and_no_name_is_markup(cli, csv, awkward, command):
    names = ["a|b", "*x* _y_", "[t](u)", "<b>&amp;", "`c` ~~d~~ \\"]
    table = pd.read_csv(awkward).set_axis([*names, "# kind"], axis=1)
    paths = [csv(table.assign(**{"a|b": table["a|b"] + 99}), "old.csv")] * (command == "drift") + [
        csv(table, "1. t.csv")
    ]
    done = cli(command, *paths, "--markdown", "summary.md")
    page = ET.fromstring(
        f"<body>{MarkdownIt().enable(['table', 'strikethrough']).render(Path('summary.md').read_text())}</body>"
    )
    plain = {"body", "h3", "p", "strong", "blockquote", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in page.iter()} <= plain
    shown = [word for word in done.out.split() if set(word) != {"─"}]
    assert " ".join(page.itertext()).split()[2 : 2 + len(shown)] == shown


def test_a_long_name_is_cut_in_the_terminal_and_whole_in_files(cli, csv):
    name = "long name " * 500 + "end"
    path = csv(pd.DataFrame(np.exp(gaussian(200, 2)), columns=[name, "b"]))
    done = cli("test-gaussian", path, "--check", "--json", "result.json", "--markdown", "summary.md")
    assert max(map(len, (done.out + done.err).splitlines())) < 400
    assert "name end" in done.out
    assert all(name in Path(file).read_text() for file in ("result.json", "summary.md"))
    assert len(cli("whiten", path, "-c", "absent").err) < 400


def test_names_stay_text_where_matplotlib_is_set_to_latex(cli, awkward):
    with matplotlib.rc_context({"text.usetex": True}):
        assert cli("whiten", awkward, "--plot", "figure.svg", "--color", "kind").status == 0
    assert "$a^$ <&>" in {text.text for text in ET.parse("figure.svg").iter("{http://www.w3.org/2000/svg}text")}


def test_the_first_line_says_when_rows_were_taken_as_a_series(cli, csv):
    walk, noise = csv(gaussian(500, 2).cumsum(axis=0), "walk.csv"), csv(gaussian(500, 2))
    assert ["time series" in cli("test-gaussian", path).out.split("\n")[0] for path in (walk, noise)] == [True, False]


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
