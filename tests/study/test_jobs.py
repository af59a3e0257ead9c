import os
import random
import signal
import sys
import time
import warnings

import numpy as np
import psutil
import pytest

from fsdash import Study
from fsdash.errors import InputError
from fsdash.jobs.queue import JobQueue
from fsdash.study import plans, steps
from fsdash.study.storage.store import read_tree
from tests.generated import QUICK, planted

ENDLESS = {"epochs": 100_000, "early_stopping": False}
TRAIN, RANK = plans.tasks(steps.BASELINE), plans.tasks(steps.BASELINE, steps.RANKING)


@pytest.fixture(scope="module")
def queue():
    queue = JobQueue(most_each=3)
    yield queue
    queue.close()


def new_study(**changes):
    return Study.create(planted()).configure(method="contribution", **QUICK).configure(**changes)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(job):
    until(lambda: not job.active)
    return job


def training(queue, study, owner=""):
    job = queue.submit(study, TRAIN, owner)
    until(lambda: "device" in job.live)
    return job


def workers():
    alive = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "fsdash.jobs.worker" in child.cmdline()]


def test_two_tabs_and_a_script_get_the_same_ranking(queue):
    studies = [new_study() for _ in range(3)]
    jobs = [queue.submit(study, RANK) for study in studies[:2]]
    expected = studies[2].rank().scores
    for job, study in zip(jobs, studies, strict=False):
        assert finished(job).state == "done"
        assert np.array_equal(study.result(steps.RANKING).scores, expected)


def test_a_stopped_job_stores_nothing(queue):
    study = new_study(baseline=ENDLESS)
    job = training(queue, study)
    assert queue.submit(study, TRAIN) is job
    queue.stop(job)
    assert finished(job).state == "stopped"
    assert not study.has(steps.BASELINE)


def test_a_killed_worker_is_explained_and_replaced(queue):
    study = new_study()
    finished(queue.submit(study, TRAIN))
    job = training(queue, study.variant(baseline=ENDLESS))
    for worker in workers():
        worker.kill()
    assert "killed, or ran out of memory" in finished(job).error
    assert study.has(steps.BASELINE)
    assert finished(queue.submit(study, RANK)).state == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_a_worker_that_runs_out_of_memory_says_so_and_goes_on(queue):
    study = new_study(device="cpu")
    finished(queue.submit(study, TRAIN))
    limits = {worker: worker.rlimit(psutil.RLIMIT_AS) for worker in workers()}
    for worker, (_, hard) in limits.items():
        worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 200 * 10**6, hard))
    job = finished(queue.submit(study.variant(baseline={"layers": 6, "width": 4096}), TRAIN))
    for worker, limit in limits.items():
        worker.rlimit(psutil.RLIMIT_AS, limit)
    assert "does not fit" in job.error
    assert finished(queue.submit(study, RANK)).state == "done"


def test_divergence_fails_the_job_and_gives_no_ranking(queue):
    study = new_study(baseline={"learning_rate": 100})
    assert "diverged" in finished(queue.submit(study, RANK)).error
    assert not study.has(steps.RANKING)


def test_data_swapped_during_a_run_does_not_get_its_results(queue):
    study = Study.create("sample:digits")
    study.load()
    job = training(queue, study)
    study.change_options(drop=["pixel_3_3"])
    study.load()
    assert finished(job).state == "done"
    assert not study.has(steps.BASELINE)
    study.change_options(drop=[])
    assert study.has(steps.BASELINE)


def test_people_take_turns_and_each_has_a_cap(queue):
    study = new_study(baseline=ENDLESS)
    running = training(queue, study, "ann")
    anns = [queue.submit(study.variant(seed=seed), TRAIN, "ann") for seed in (1, 2)]
    with pytest.raises(InputError, match="3 jobs waiting"):
        queue.submit(study.variant(seed=3), TRAIN, "ann")
    bos = queue.submit(study, TRAIN, "bo")
    assert [queue.place(job) for job in (bos, *anns)] == [1, 2, 3]
    for job in (bos, *anns, running):
        queue.stop(job)
    finished(running)


def test_identical_sample_runs_are_computed_once_and_a_long_job_gives_way(tmp_path):
    queue = JobQueue(shared=tmp_path / "shared", most_seconds=0.01)
    first, second = (Study.create("sample:breast_cancer").configure(**QUICK) for _ in range(2))
    first.load(), second.load()
    try:
        finished(queue.submit(first, TRAIN, "ann"))
        hog = training(queue, first.variant(baseline={"epochs": 5000, "early_stopping": False}), "ann")
        finished(queue.submit(second, TRAIN, "bo"))
    finally:
        queue.close()
    assert "others waited" in hog.error
    assert second.result(steps.BASELINE).seconds == first.result(steps.BASELINE).seconds


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_writer_killed_at_50_random_moments_loses_nothing_finished():
    study, moments, stored = new_study(), random.Random(0), set()
    ranking = study.rank()
    for kill in range(50):
        with warnings.catch_warnings(action="ignore"):
            pid = os.fork()
        if not pid:
            try:
                for seed in range(1000 * kill, 1000 * (kill + 1)):
                    study.store.write(study.configure(seed=seed).name_of(steps.RANKING), ranking)
            finally:
                os._exit(1)
        time.sleep(moments.uniform(0.01, 0.06))
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        now = set((study.folder / "results").glob("ranking-*.npz"))
        assert stored <= now
        assert all(np.array_equal(read_tree(path)["scores"], ranking.scores) for path in now - stored)
        assert Study.open(study.folder).configure(k=kill + 1).is_loaded
        stored = now
    assert len(stored) > 1
