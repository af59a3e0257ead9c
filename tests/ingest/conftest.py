import numpy as np
import pandas as pd
import pytest

from fsdash.ingest.load import load_dataset, read_source
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def plain(random):
    """Sixty rows: three numbers, one category and the label."""
    rows = 60
    return pd.DataFrame(
        {
            "âge": random.integers(20, 80, rows),
            "income": (random.random(rows) * 9000).round(2),
            "delta": random.normal(size=rows).round(3),
            "city": random.choice(["Zürich", "New York", "Paris, TX"], rows),
            "class": np.tile(["sick", "well", "well"], rows // 3),
        }
    )


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return save


@pytest.fixture
def read():
    return lambda source, **options: read_source(source, LoadOptions(**options), Progress())


@pytest.fixture
def assert_reads_as():
    def check(source, frame, **options):
        found, wanted = load_dataset(source, **options), load_dataset(frame)
        assert found.feature_names == wanted.feature_names
        assert found.class_names == wanted.class_names
        assert found.categories == wanted.categories
        np.testing.assert_array_equal(found.y, wanted.y)
        np.testing.assert_allclose(found.X, wanted.X, rtol=1e-6)
        return found

    return check
