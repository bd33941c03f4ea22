import pytest

from ngca_cli.tables import source
from ngca_cli.tables.scan import scratch
from ngca_cli.tables.text import chunks


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        if isinstance(content, list):
            content = "\n".join(content) + "\n"
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_pieces(monkeypatch):
    """Tiny tables cross the borders of chunks and blocks, and spill to disk."""
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 700)
    monkeypatch.setattr(chunks, "LOOK_AHEAD_BYTES", 500)
    monkeypatch.setattr(chunks, "MIN_CHUNK_LINES", 30)
    monkeypatch.setattr(scratch, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(source, "MEGABYTE", 16)
