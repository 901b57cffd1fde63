import pytest

from autokernel.data import ReadOptions, load


@pytest.fixture
def read(tmp_path):
    """Load text or bytes as a file."""

    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, ReadOptions(**options), min_rows=2)

    return read
