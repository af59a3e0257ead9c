"""Numbers and survival times as labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from fsdash.data.dataset import TEST
from fsdash.ingest.columns.label_kind import propose_kind
from fsdash.ingest.load import load_dataset
from fsdash.ingest.new_rows import read_new_rows
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress

RANDOM = np.random.default_rng(0)
TIMES = RANDOM.exponential(30, 80).round(1)
EVENTS = RANDOM.random(80) < 0.6
FEATURES = ["a", "b", "c"]


@pytest.fixture
def features(random):
    return pd.DataFrame(random.normal(size=(80, 3)).round(3), columns=FEATURES)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (load_diabetes().target, "number"),
        (np.repeat(np.arange(30) ** 2, 4), "number"),
        (RANDOM.normal(size=8), "number"),
        (RANDOM.integers(20, 80, 2000), "number"),
        (RANDOM.poisson(9, 4000) + 1, "number"),
        (RANDOM.geometric(0.2, 1000) - 1, "number"),
        (RANDOM.binomial(5, 0.5, 1599) + 3, "classes"),
        *((np.arange(10 * count) % count, "classes") for count in (10, 26, 40, 100)),
        (RANDOM.integers(0, 100, 2000), "classes"),
        (np.repeat(np.arange(1, 14), [245, 44, 15, 15, 13, 25, 3, 2, 9, 50, 4, 5, 22]), "classes"),
        (np.array(["1.5", "b", "c"], dtype=object), "classes"),
        (np.zeros(5, dtype=[("event", bool), ("time", float)]), "survival"),
    ],
)
def test_the_proposed_kind(values, kind):
    assert propose_kind(values) == kind


def test_a_number_is_stated_and_rows_without_one_are_left_out(features, save):
    frame = features.assign(target=TIMES.astype(object))
    frame.loc[:1, "target"] = [None, "pending"]
    data = load_dataset(save(frame))
    assert (data.kind, data.class_names, data.y.tolist()) == ("number", [], TIMES[2:].tolist())
    assert "read as a number" in data.notes[0]
    assert "'pending'" in data.notes[2]


def test_a_few_whole_numbers_are_classes_unless_changed(features):
    frame = features.assign(quality=np.arange(80) % 5 + 3)
    assert load_dataset(frame).n_classes == 5
    assert load_dataset(frame, target="number").y.tolist() == frame["quality"].tolist()


def test_copies_of_a_number_are_set_aside_and_a_strong_feature_stays(features, random):
    frame = features.assign(target=TIMES, logged=np.log1p(TIMES), cents=-100 * TIMES)
    frame = frame.assign(band=pd.qcut(TIMES, 4, labels=list("wxyz")), high=1 * (np.median(TIMES) < TIMES))
    frame.loc[5, "cents"] = 3
    data = load_dataset(frame.assign(strong=TIMES + random.normal(0, 3, 80)))
    assert data.feature_names == [*FEATURES, "strong"]


@pytest.mark.parametrize(
    ("time", "event", "censored", "happened"),
    [
        ("time", "event", 0, 1),
        ("time", "status", 1, 2),
        ("futime", "fustat", False, True),
        ("OS_MONTHS", "OS_STATUS", "0:LIVING", "1:DECEASED"),
        ("OS.time", "OS", 0, 1),
        ("Follow-up (days)", "Outcome", "Alive", "Dead"),
        ("survival_time", "censored", 1, 0),
        ("days to relapse", "relapse", "no", "yes"),
        ("time", "died", None, "yes"),
    ],
)
def test_a_time_with_an_event_is_survival(time, event, censored, happened, features, save, read):
    reading = read(
        save(features.assign(**{time: TIMES, event: [happened if e else censored for e in EVENTS]}))
    )
    data = reading.dataset
    assert (data.kind, data.label, data.event, data.feature_names) == ("survival", time, event, FEATURES)
    np.testing.assert_array_equal(data.y, np.column_stack([TIMES, EVENTS]))
    assert f"{str(happened)!r} means that the event happened" in data.notes[-1]
    assert (reading.summary["target"], reading.summary["event"]) == ("survival", event)


def test_the_coding_can_be_chosen(features, read):
    frame = features.assign(spell=TIMES, how=np.where(EVENTS, "left", "stayed"))
    assert "event values option" in read(frame, label="spell", event="how").problem
    data = load_dataset(frame, label="spell", event="how", event_values="Left")
    assert data.y[:, 1].tolist() == EVENTS.tolist()


def test_survival_columns_are_never_features_or_a_time_split(features):
    frame = features.assign(time=np.sort(TIMES), event=1 * EVENTS, pfs_time=TIMES / 2, pfs_event=1 * ~EVENTS)
    for options in ({}, {"label": "event"}, {"label": "time", "target": "number"}, {"label": "pfs_time"}):
        data = load_dataset(frame, **options)
        assert (data.feature_names, data.times) == (FEATURES, None)
    assert data.event == "pfs_event"
    assert load_dataset(frame, label="event", target="survival").label == "time"


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"time": TIMES - 5, "event": 1 * EVENTS}, {}, "negative"),
        ({"time": TIMES, "event": 0}, {}, "no events"),
        ({"time": TIMES}, {"label": "time", "target": "survival"}, "event option"),
        ({"target": 2.5}, {"target": "number"}, "same in every row"),
        ({"class": ["x", "y"] * 40}, {"label": "class", "target": "number"}, "holds text"),
    ],
)
def test_an_unusable_label_gets_a_message(columns, options, cause, features, read):
    assert cause in read(features.assign(**columns), **options).problem


def test_survival_from_a_label_file_with_a_test_file_and_new_rows(features, save):
    frame = features.assign(id=[f"s{row}" for row in range(80)])
    labels = save(frame[["id"]].assign(time=TIMES, status=1 + EVENTS)[::-1], "labels.csv")
    data = load_dataset(save(frame[:60]), labels=labels, test=save(frame[60:], "test.csv"))
    np.testing.assert_array_equal(data.y, np.column_stack([TIMES, EVENTS]))
    assert (data.parts == TEST).sum() == 20

    new = save(features[:3].assign(time=[4, 5, None], status=1), "new.csv")
    rows = read_new_rows(new, LoadOptions(), data, FEATURES, Progress())
    np.testing.assert_array_equal(rows.y, [[4, 0], [5, 0], [np.nan, np.nan]])
    assert read_new_rows(save(features, "bare.csv"), LoadOptions(), data, FEATURES, Progress()).y is None


def test_the_samples():
    kinds = [load_dataset(f"sample:{name}").kind for name in ("diabetes", "survival", "digits")]
    assert kinds == ["number", "survival", "classes"]


def test_a_category_with_a_large_effect_on_a_number_stays(features, random):
    treated = random.integers(2, size=80)
    frame = features.assign(treated=treated, target=8 * treated + random.normal(size=80))
    assert "treated" in load_dataset(frame).feature_names


def test_a_test_file_keeps_its_digits(features, save):
    frame = features.assign(a=(1e9 + features["a"]).round(3), target=(1e8 + TIMES).round(1))
    data = load_dataset(save(frame[:60]), test=save(frame[60:], "test.csv"))
    np.testing.assert_array_equal(np.column_stack([data.X, data.y]), frame)


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "delta"),
        ("t", "status"),
        ("t.tdm", "e.tdm"),
        ("pgtime", "pgstat"),
        ("days_to_event", "had_event"),
        ("months_followed", "relapsed"),
        ("time_to_discharge", "discharged"),
        ("fu_days", "mi_event"),
    ],
)
def test_a_time_finds_its_event_under_other_names(time, event, features):
    data = load_dataset(features.assign(**{time: TIMES, event: 1 * EVENTS}))
    assert (data.label, data.event, data.feature_names) == (time, event, FEATURES)


def test_each_of_two_times_gets_its_own_event(features):
    frame = features.assign(rtime=TIMES[::-1], recur=1 * EVENTS[::-1], dtime=TIMES, death=1 * EVENTS)
    data = load_dataset(frame)
    assert (data.label, data.event, data.feature_names) == ("dtime", "death", FEATURES)
    assert load_dataset(frame, label="rtime").event == "recur"


def test_a_study_of_fixed_length_shows_its_event_whatever_its_name(features):
    frame = features.assign(
        week=np.minimum(TIMES, 40), arrest=1 * (TIMES < 40), married=1 * EVENTS, prior=np.arange(80) % 7
    )
    data = load_dataset(frame)
    assert (data.label, data.event) == ("week", "arrest")
    assert "week" in load_dataset(frame, label="arrest").excluded
    assert "week" in load_dataset(frame, label="married").feature_names


def test_common_names_beside_another_label_are_features(features):
    frame = features.assign(months=TIMES, status=1 * EVENTS, label=["x", "y"] * 40)
    assert load_dataset(frame).feature_names == [*FEATURES, "months", "status"]


def test_sorted_times_with_several_kinds_of_event_are_no_past_and_future(features, read):
    frame = features.assign(time=np.sort(TIMES), status=np.arange(80) % 3 + 1)
    assert "event values option" in read(frame).problem
    data = load_dataset(frame, event_values="1")
    assert (data.kind, data.times, data.feature_names) == ("survival", None, FEATURES)


def test_a_price_is_a_likelier_label_than_a_name_that_mentions_classes(features):
    frame = features.assign(SubClass=list("abcdefghijklmnop") * 5, Sale_Price=TIMES, Latitude=TIMES[::-1])
    assert load_dataset(frame).label == "Sale_Price"


def test_a_column_that_the_file_is_sorted_by_does_not_restate_a_count(random):
    frame = pd.DataFrame({"year": np.sort(random.integers(1900, 2020, 3000)), "a": random.normal(size=3000)})
    assert load_dataset(frame.assign(target=random.poisson(9, 3000))).feature_names == ["year", "a"]
