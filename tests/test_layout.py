"""Imports point one way, and a file's name says what it holds."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "ngca_cli"
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("[!_]*.py")}
LAYERS = ["cli estimators", "api", "reports", "analyses", "results tables", "numerics", "options", "errors progress"]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (name for alias in node.names for name in (node.module, f"{node.module}.{alias.name}"))
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


GRAPH = {
    module: {name.removeprefix("ngca_cli.") for name in imports(path) if name.startswith("ngca_cli.")} & MODULES.keys()
    for module, path in MODULES.items()
}


def test_imports_point_down():
    layers = {(module.split(".")[0], name.split(".")[0]) for module, names in GRAPH.items() for name in names}
    assert [(user, used) for user, used in layers if user != used and DEPTH[user] >= DEPTH[used]] == []


def test_no_modules_form_a_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == MODULES.keys()


def test_no_two_files_share_a_name():
    assert [name for name, count in Counter(path.name for path in MODULES.values()).items() if count > 1] == []


def test_numerics_know_no_flags_files_or_terminals():
    for path in (PACKAGE / "numerics").rglob("*.py"):
        assert not re.search(r"--[a-z]", path.read_text()), path
        assert not {name.split(".")[0] for name in imports(path)} & {"typer", "rich", "pyarrow", "pandas"}, path
