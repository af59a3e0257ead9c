import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, which varies from run to run.
patch("hypothesis.internal.conjecture.providers.is_local_module_file", lambda path: False).start()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the user's own studies."""
    monkeypatch.setenv("FSDASH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("FSDASH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FSDASH_DATA does not name the folder of public data sets")
    return Path(folder)
