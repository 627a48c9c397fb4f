import pytest

from datasim.data import parquet, partitioned, stored


@pytest.fixture
def small_parts(monkeypatch):
    """Makes test-sized files count as large, so that they are read in many parts."""
    monkeypatch.setattr(stored, "LARGE_BYTES", 10_000)
    for module in (parquet, partitioned):
        monkeypatch.setattr(module, "PART_BYTES", 100_000)
