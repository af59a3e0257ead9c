import numpy as np
import pytest

from benchmarks.known_answers import TUNING
from fsdash.data.training_rows import TrainingRows
from fsdash.network.baseline import train_baseline
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from tests.generated import noise, planted_for


def trained(table, progress=None, **settings):
    rows = TrainingRows(np.array(table.X), table.y, table.target)
    return train_baseline(rows, NetworkSettings(width=64, **settings), progress or Progress())


def test_a_penalty_that_stops_all_learning_is_eased_unless_it_was_typed():
    table, fractions = TUNING["triple 12000x12"](0).dataset(), []
    eased = trained(table, Progress(lambda done, *_: fractions.append(done)), epochs=12)
    typed = trained(table, penalty=0.015, epochs=12)
    assert eased.penalty < typed.penalty == 0.015
    assert eased.history["validation_accuracy"][-1] > 0.8 > 0.55 > typed.history["validation_accuracy"][-1]
    assert fractions == sorted(fractions)


def test_noise_keeps_the_full_penalty_and_shows_its_curves():
    drawn = {}
    baseline = trained(noise(4_000, 5, 0), Progress(lambda done, message, live: drawn.update(live)), epochs=6)
    assert baseline.penalty == 0.015
    assert drawn["history"] == baseline.history


@pytest.mark.parametrize("kind", ["classes", "number", "survival"])
def test_fewer_rows_get_a_higher_penalty(kind):
    few, many = (trained(planted_for(kind, rows), epochs=20).penalty for rows in (200, 3_000))
    assert few > many == 0.015
