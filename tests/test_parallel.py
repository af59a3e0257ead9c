import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from fsdash import Study, parallel
from fsdash.errors import Cancelled, InputError
from fsdash.progress import Progress
from tests.generated import QUICK, planted


def sweep(progress=None):
    study = Study.create(planted(120, 300)).configure(method="contribution", **QUICK)
    return study.sweep(progress)


def pool_from(monkeypatch, seconds):
    monkeypatch.setattr(parallel, "_COLD_POOL_SECONDS", seconds)
    monkeypatch.setattr(parallel, "_WARM_POOL_SECONDS", seconds)


@pytest.fixture
def expected(monkeypatch):
    pool_from(monkeypatch, float("inf"))
    return sweep()


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


def test_local_cores_give_the_same_curve_as_one_process(expected, monkeypatch):
    pool_from(monkeypatch, 0)
    assert sweep() == expected


def test_stop_reaches_pooled_tasks(monkeypatch):
    def endless(_, __, progress):
        while True:
            progress.check()
            time.sleep(0.01)

    pool_from(monkeypatch, 0)
    with pytest.raises(Cancelled):
        list(parallel.run_tasks(endless, None, range(4), Progress(stopped=lambda: True)))


def test_a_killed_parent_leaves_no_pool_behind():
    script = """
import os, time
from fsdash import parallel
parallel._COLD_POOL_SECONDS = 0
def task(_, __, ___):
    print(os.getpid(), flush=True)
    time.sleep(600)
list(parallel.run_tasks(task, None, range(2), parallel.Progress()))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    child.wait(30)
    assert not child.is_running()


def test_a_cluster_gives_the_same_curve_with_live_progress_though_a_worker_dies(dask, expected):
    partial = []

    def listen(fraction, _, live):
        if "curve" in live:
            partial.append(fraction)
            if len(partial) == 2:
                os.kill(next(iter(dask.workers.values())).pid, signal.SIGKILL)

    with parallel.cluster(dask.scheduler_address):
        assert sweep(Progress(listen)) == expected
    assert partial == pytest.approx([fold / 10 for fold in range(1, 11)])


def test_stop_works_on_a_cluster(dask):
    seen = []
    progress = Progress(lambda _, __, live: seen.extend(live), lambda: "curve" in seen)
    with parallel.cluster(dask.scheduler_address), pytest.raises(Cancelled):
        sweep(progress)
    assert seen.count("curve") == 1


def test_a_malformed_scheduler_address_is_a_clear_error(dask):
    with pytest.raises(InputError, match="No Dask scheduler"), parallel.cluster("nonsense://"):
        pass
