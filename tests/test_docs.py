"""The manual's examples run, and it leaves nothing out."""

import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from ngca_cli.cli.main import app
from ngca_cli.results.saving import RESULT_TYPES

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = typer.main.get_command(app).commands


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(*command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(script):
    return run("bash", "-euo", "pipefail", "-c", script)


@pytest.mark.parametrize("page", ["README.md", "commands.md", "recipes.md"])
def test_examples_run(workspace, page):
    scripts = [block for block in blocks("sh", PAGES[page]) if block.startswith("ngca")]
    assert scripts
    shell("\n".join(scripts))
    for program in blocks("python", PAGES[page]):
        run(sys.executable, "-c", program)
    for makefile in blocks("make", PAGES[page]):
        Path("Makefile").write_text(makefile)
        run("make", "scores.parquet", "check")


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
