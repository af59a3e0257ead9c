import io
import json

import platformdirs
import pytest

from fsdash.jobs import tickets, umap_compile
from fsdash.jobs.worker import _Events


def seconds_left(monkeypatch, now, advances):
    monkeypatch.setattr(tickets.time, "monotonic", lambda: now)
    return tickets.Ticket(0, "", "", {}, marks=[(0, 0.0), *advances]).seconds_left


def test_a_steady_pace_gives_the_time_left(monkeypatch):
    advances = [(second, second / 100) for second in range(1, 21)]
    assert seconds_left(monkeypatch, 20, advances) == pytest.approx(80)


@pytest.mark.parametrize(
    "advances",
    [
        [(0.1, 0.1)],
        [(second, second / 100) for second in range(1, 11)],
        [(58, 0.02), (59, 0.04), (60, 0.06)],
    ],
    ids=["one jump", "stalled", "slow start"],
)
def test_an_unsteady_pace_gives_no_estimate(monkeypatch, advances):
    assert seconds_left(monkeypatch, 60, advances) is None


def test_merged_progress_loses_no_last_value_and_goes_before_the_next_state():
    events = _Events(pipe := io.StringIO())
    events.report(0.1, "Preparing", {"device": "CPU", "epoch": 1})
    events.report(0.2, "Training", {"epoch": 2})
    events.report(0.3, None, {})
    events.send({"state": "done"})
    events.send()
    assert list(map(json.loads, pipe.getvalue().splitlines())) == [
        {"fraction": 0.3, "message": "Training", "live": {"device": "CPU", "epoch": 2}},
        {"state": "done"},
    ]


def test_umap_is_compiled_until_it_has_succeeded_once(monkeypatch, tmp_path):
    outcomes = ["failed", "done", "never asked for"]

    class Worker:
        __init__ = start = send = kill = lambda *_: None

        def receive(self):
            return {"state": outcomes.pop(0)}

    monkeypatch.setattr(umap_compile, "WorkerProcess", Worker)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setenv("FSDASH_COMPILE_AHEAD", "0")
    umap_compile.compile_once()
    assert len(outcomes) == 3
    monkeypatch.delenv("FSDASH_COMPILE_AHEAD")
    for _ in range(3):
        umap_compile.compile_once()
    assert outcomes == ["never asked for"]
