import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import jsonschema
import pandas as pd
import pytest

from ngca_cli.cli.main import run
from ngca_cli.results.schema import result_schema

ROOT = Path(__file__).parent.parent
VALIDATOR = jsonschema.Draft202012Validator(result_schema())


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        """Strict JSON that follows the documented schema."""
        assert self.status in (0, 1), self.err
        result = json.loads(self.out, parse_constant=pytest.fail)
        VALIDATOR.validate(result)
        return result

    def assert_refused(self, *words):
        assert (self.status, self.out) == (2, "")
        assert len(self.err.splitlines()) == 1
        assert "unexpected" not in self.err
        for word in words:
            assert word in self.err


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder, but for the sample tables."""
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(workspace, capfd):
    """The command line, in this process."""

    def call(*arguments):
        status = run(list(map(str, arguments)))
        return Finished(status, *capfd.readouterr())

    return call


@pytest.fixture
def program(workspace):
    """The installed program, as its own process."""

    def call(*arguments, **options):
        command = [Path(sys.executable).with_name("ngca"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        return Finished(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture
def csv(workspace):
    def write(table, name="table.csv"):
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).add_prefix("c")
        frame.to_csv(name, index=False)
        return name

    return write


@pytest.fixture(scope="session")
def iris():
    return pd.read_csv(ROOT / "sample_data/iris.csv")


@pytest.fixture(scope="session")
def wine():
    return pd.read_csv(ROOT / "sample_data/wine.csv")
