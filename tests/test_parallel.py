import os
import subprocess
import sys
import time

import joblib
import psutil
import pytest

from fsdash import Study
from fsdash.errors import Cancelled, InputError
from fsdash.parallel import cluster, pool
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress
from tests.generated import QUICK, planted


def sweep(progress=None):
    study = Study.create(planted(120, 300)).configure(method="contribution", **QUICK)
    return study.sweep(progress)


def pool_from(monkeypatch, values):
    monkeypatch.setattr(pool, "_LEAST_POOLED_VALUES", values)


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
        list(run_tasks(endless, None, range(4), Progress(stopped=lambda: True)))


def process_id(*_):
    return os.getpid()


@pytest.mark.parametrize(("free", "pooled"), [(15 * 10**8, False), (10**12, True)])
def test_a_pool_is_started_only_with_memory_for_it(monkeypatch, free, pooled):
    pool_from(monkeypatch, 0)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(pool.multiprocessing, "active_children", list)
    monkeypatch.setattr(pool, "free_memory", lambda: free)
    used = dict(run_tasks(process_id, None, range(4), Progress())).values()
    assert (os.getpid() not in used) == pooled


@pytest.mark.parametrize(
    ("rows", "tasks", "pooled"), [(150, 30, False), (150, 200, True), (20_000, 10, True)]
)
def test_only_large_work_is_pooled(monkeypatch, rows, tasks, pooled):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    used = dict(run_tasks(process_id, (planted(rows), "settings"), range(tasks), Progress())).values()
    assert (os.getpid() not in used) == pooled


def test_tasks_that_go_in_turn_leave_the_pool_to_their_own_tasks(monkeypatch):
    def fold(_, __, progress):
        return os.getpid(), dict(run_tasks(process_id, None, range(4), progress)).values()

    pool_from(monkeypatch, 0)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    for _, (own, inner) in run_tasks(fold, None, range(2), Progress(), in_turn=True):
        assert own == os.getpid() not in inner


def test_a_killed_parent_leaves_no_pool_behind():
    script = """
import os, time
from fsdash.parallel import pool
pool._LEAST_POOLED_VALUES = 0
def task(_, __, ___):
    os.write(1, f"{os.getpid()}{os.linesep}".encode())
    time.sleep(600)
list(pool.run(task, None, range(2), pool.Progress()))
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
                psutil.Process(next(iter(dask.workers.values())).pid).kill()

    with cluster.connected(dask.scheduler_address):
        assert sweep(Progress(listen)) == expected
    assert partial == pytest.approx([fold / 10 for fold in range(1, 11)])


def test_stop_works_on_a_cluster(dask):
    seen = []
    progress = Progress(lambda _, __, live: seen.extend(live), lambda: "curve" in seen)
    with cluster.connected(dask.scheduler_address), pytest.raises(Cancelled):
        sweep(progress)
    assert seen.count("curve") == 1


def test_stop_reaches_tasks_that_a_cluster_has_begun(dask, tmp_path):
    def endless(folder, item, progress):
        (folder / f"{item}.began").touch()
        try:
            for _ in range(6000):
                progress.check()
                time.sleep(0.01)
        except Cancelled:
            (folder / f"{item}.stopped").touch()

    progress = Progress(stopped=lambda: any(tmp_path.glob("*.began")))
    with cluster.connected(dask.scheduler_address), pytest.raises(Cancelled):
        list(run_tasks(endless, tmp_path, range(2), progress))
    deadline = time.monotonic() + 30
    while not any(tmp_path.glob("*.stopped")):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_malformed_scheduler_address_is_a_clear_error(dask):
    with pytest.raises(InputError, match="No Dask scheduler"), cluster.connected("nonsense://"):
        pass
