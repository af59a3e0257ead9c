import subprocess
import sys
import time

import pytest

from fsdash.errors import Cancelled
from fsdash.ingest.options import LoadOptions
from fsdash.jobs.queue import JobQueue
from fsdash.lessons import pca, results
from fsdash.progress import Progress
from fsdash.study import plans, steps
from fsdash.study.source import Source
from fsdash.study.study import Study


@pytest.fixture
def queue():
    jobs = JobQueue(most_each=1)
    yield jobs
    jobs.close()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_class_shares_one_computation_that_does_not_wait_for_training(queue, home, tmp_path):
    study = Study.create(Source.of("sample:digits", LoadOptions()), tmp_path / "study")
    study.run(steps.LOAD)
    study.configure(baseline={"epochs": 100_000, "early_stopping": False})
    endless = queue.submit(study, plans.tasks(steps.BASELINE), "student 0")
    (ticket,) = {results.request(queue, pca.LESSON, 2, f"student {n}") for n in range(30)}
    wait_until(lambda: not ticket.active)
    assert (ticket.state, endless.state) == ("done", "running")
    assert queue.jobs_of(study.folder) == [endless]
    assert results.stored(pca.LESSON, 2).accuracy.shape == (len(pca.ANGLES), 2)
    assert results.stored(pca.LESSON, 1) is None
    assert len(list((home / "lessons").rglob("*.npz"))) == 1


def test_a_stored_result_is_reused_and_a_damaged_one_replaced(home):
    results.compute("PCA", 1, Progress())
    stopped = Progress(stopped=lambda: True)
    results.compute("PCA", 1, stopped)
    (file,) = (home / "lessons").rglob("*.npz")
    file.write_bytes(b"torn")
    with pytest.raises(Cancelled):
        results.compute("PCA", 1, stopped)
    assert results.stored(pca.LESSON, 1) is None
    results.compute("PCA", 1, Progress())
    assert results.stored(pca.LESSON, 1) is not None


def test_drawing_the_lessons_needs_no_torch():
    code = (
        "import sys; from fsdash.lessons import contribution, results;"
        "contribution.scene('Weight', 'Shared'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
