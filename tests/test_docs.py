"""The manual's examples run, and it leaves nothing out."""

import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import typer

from ngca_cli.cli.main import app
from ngca_cli.results.saving import RESULT_TYPES
from tests.benchmarks.drift_quality import shop

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = typer.main.get_command(app).commands


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(*command, status=0, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | variables | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout


def shell(script):
    return run("bash", "-euo", "pipefail", "-c", script)


@pytest.mark.parametrize("page", ["README.md", "commands.md", "recipes.md"])
def test_examples_run(workspace, page):
    scripts = [block for block in blocks("sh", PAGES[page]) if block.startswith(("ngca", "awk"))]
    assert scripts
    shell("\n".join(scripts))
    for program in blocks("python", PAGES[page]):
        run(sys.executable, "-c", program)


GROSS_FAULTS = {
    None: lambda table: table,
    "price": lambda table: table.assign(price=table.price * 1000),
    "age": lambda table: table.assign(age=table.age + 5),
    "weight": lambda table: table.assign(weight=table.weight.mask(table.index % 3 == 0)),
}


@pytest.fixture(params=GROSS_FAULTS)
def faulty_column(request, workspace):
    """The tables that the job names, with a fault in one column or in none."""
    rng = np.random.default_rng(0)
    Path("data").mkdir()
    shop(3000, rng).to_parquet("data/baseline.parquet")
    GROSS_FAULTS[request.param](shop(500, rng)).to_csv("data/today.csv", index=False)
    return request.param


def test_the_ci_job_passes_a_clean_batch_and_names_a_faulty_column(faulty_column):
    (job,) = blocks("yaml", PAGES["recipes.md"])
    variables = dict(re.findall(r"^ +([A-Z]+): (.*)", job, re.MULTILINE)) | {"GITHUB_STEP_SUMMARY": "summary.md"}
    command = re.search(r"run: >\n(.*?)\n +- ", job, re.DOTALL)[1].replace("\n", " ")
    run("bash", "-e", "-c", command, status=1 if faulty_column else 0, **variables)
    verdict = Path("summary.md").read_text().partition("**Check ")[2]
    assert verdict.startswith("failed" if faulty_column else "passed")
    assert (faulty_column or "no drift") in verdict
    assert sorted(path.suffix for path in Path().glob("drift.*")) == [".json", ".png", ".xml"]


@pytest.mark.parametrize("faulty_column", [None, "price"], indirect=True)
def test_the_makefile_scores_only_a_batch_that_passes(faulty_column):
    Path("Makefile").write_text(*blocks("make", PAGES["recipes.md"]))
    run("make", "BASELINE=data/baseline.parquet", "NEW=data/today.csv", status=2 if faulty_column else 0)
    assert Path("scores.parquet").exists() == Path("checked.json").exists() == (not faulty_column)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example_that_runs(cli, command):
    example = re.search(r"Example:\n((?: +ngca .*\n)+)", cli(*command.split(), "--help").out)
    assert command in example[1]
    shell(example[1])


def test_every_command_and_option_is_documented():
    manual = PAGES["commands.md"] + PAGES["inputs.md"]
    for name, command in COMMANDS.items():
        assert f"## {name}\n" in manual
        flags = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")]
        assert [flag for flag in flags if flag not in manual] == []


def test_every_key_is_documented():
    keys = {field.name for kind in RESULT_TYPES.values() for field in fields(kind)}
    assert [key for key in keys if f"`{key}`" not in PAGES["results.md"]] == []


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (folder / link).exists()] == []
