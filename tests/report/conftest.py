import pytest

from fsdash.progress import Progress
from fsdash.report.bundle import write_exports
from tests.report.awkward import finished_study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Shared: a test that changes settings does so on a variant."""
    folder = tmp_path_factory.mktemp("awkward")
    return finished_study(folder / "it's $data.csv", folder / "study")


@pytest.fixture(scope="session")
def out(study):
    assert write_exports(study, study.folder, Progress()) == []
    return study.folder
