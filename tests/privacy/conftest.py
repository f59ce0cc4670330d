import pytest

from app.marks import embeddings
from app.schema import metadata
from tests.support.encoders import HashingEncoder


@pytest.fixture
def site(site_with, monkeypatch):
    """It stores embeddings, from an encoder that needs no download."""
    monkeypatch.setattr(embeddings, "load_encoder", lambda name, download: HashingEncoder())
    yield site_with(encoder=HashingEncoder.name)
    embeddings.encoder_named.cache_clear()


@pytest.fixture
def everything_stored(site):
    """Every value in every table, and on SQLite every byte of its files too."""

    def read():
        with site.db() as db:
            rows = [row for one in metadata.sorted_tables for row in db.execute(one.select())]
        cells = [v if isinstance(v, bytes) else str(v).encode() for row in rows for v in row]
        files = [path.read_bytes() for path in site.settings.data_dir.glob("*.sqlite3*")]
        return b"\n".join(cells + files)

    return read
