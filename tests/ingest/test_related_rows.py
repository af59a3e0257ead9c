"""Rows that belong together are found, whatever shows it, and features that only predict well are not lost."""

import numpy as np
import pandas as pd
import pytest

from fsdash.data.split import SplitSettings, make_split
from fsdash.ingest.columns.copies import COPIES
from fsdash.ingest.load import load_dataset

NOISE = [f"n{column}" for column in range(6)]


def subjects(sizes, seed=0, spread=0.4, in_order=False):
    """Pure noise, in which a subject's rows are alike and share a label. Also gives each row's subject."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.arange(len(sizes)) * 2 // len(sizes)
    labels = labels if in_order else random.permutation(labels)
    X = random.normal(size=(len(sizes), 6))[who] + spread * random.normal(size=(len(who), 6))
    return pd.DataFrame(X.round(2), columns=NOISE).assign(
        label=np.array(["case", "control"])[labels[who]]
    ), who


def assert_grouped(data, who):
    assert data.groups is not None
    assert len(set(data.groups)) == len(set(who)) == len(set(zip(data.groups, who, strict=True)))


@pytest.mark.parametrize("sizes", [[20] * 30, [2] * 60, [15] * 6, [3] * 300, [400] + [8] * 25])
@pytest.mark.parametrize("ids", ["P{}", "{}", "word"])
@pytest.mark.parametrize("in_order", [False, True])
def test_repeated_values_with_one_label_each_are_a_group(sizes, ids, in_order):
    frame, who = subjects(sizes, in_order=in_order)
    names = [
        "".join(chr(97 + int(digit)) for digit in f"{w:03}") if ids == "word" else ids.format(w) for w in who
    ]
    order = np.random.default_rng(1).permutation(len(who))
    frame.insert(1, "Präparat", [int(name) for name in names] if ids == "{}" else names)
    data = load_dataset(frame.iloc[order].reset_index(drop=True))
    assert_grouped(data, who[order])
    assert data.feature_names == NOISE
    assert "This is a guess" in data.notes[0]


def test_a_group_survives_typos_unrelated_features_and_a_numeric_label(random):
    frame, who = subjects([10] * 30, spread=20)
    frame.loc[[3, 77], "label"] = frame.loc[[3, 77], "label"].map({"case": "control", "control": "case"})
    assert_grouped(load_dataset(frame.assign(slide=[f"s{w}" for w in who])), who)
    frame, who = subjects([10] * 30)
    for noise in (0, 0.2):
        amount = random.normal(size=30)[who] + noise * random.normal(size=300)
        assert_grouped(load_dataset(frame.assign(label=amount, slide=[f"s{w}" for w in who])), who)


def test_the_outer_of_nested_groups_is_used_and_a_subjects_weight_stays_a_feature(random):
    frame, who = subjects([12] * 20)
    weight = random.normal(70, 9, 20).round(2)[who]
    nested = frame.assign(weight=weight, image_id=np.arange(240) // 4, well=[f"B{w:02}" for w in who])
    for table in (nested, frame.assign(weight=weight)):
        data = load_dataset(table)
        assert_grouped(data, who)
        assert data.feature_names == [*NOISE, "weight"]


@pytest.mark.parametrize("seed", range(5))
def test_features_that_predict_the_label_are_no_groups(seed):
    random = np.random.default_rng(seed)
    odour = random.choice(9, 800, p=[0.44] + [0.07] * 8)
    y = np.where(odour == 0, random.random(800) < 0.04, odour % 2)
    frame = pd.DataFrame(random.normal(size=(9, 6))[odour] + random.normal(size=(800, 6)), columns=NOISE)
    data = load_dataset(frame.assign(odour=np.array(list("nabcdefgh"))[odour], label=y))
    assert (data.groups, data.feature_names[-1]) == (None, "odour")

    items = pd.DataFrame(random.binomial(4, random.beta(2, 2, (800, 1)), (800, 6)), columns=NOISE)
    score = items.sum(axis=1)
    data = load_dataset(items.assign(score=score, age=random.normal(size=800), label=score > 12))
    assert (data.groups, data.n_features) == (None, 8)


@pytest.mark.parametrize(
    "name",
    [
        "v_{label}_g{who:02}_c{take:02}.avi",
        "scans/{label}/{who}/slice{take}.nii.gz",
        "{take}-P{who}.png",
        "S{who}T{take}",
        "{label} {who} take {take} left.wav",
        "img{row}_m{who}_x{row}.tif",
    ],
)
def test_a_part_of_file_names_is_the_group(name, read):
    frame, who = subjects([10] * 24)
    rows = enumerate(zip(who, frame["label"], strict=True))
    frame["file"] = [name.format(who=w, label=label, take=row % 10, row=row) for row, (w, label) in rows]
    reading = read(frame)
    assert_grouped(reading.dataset, who)
    assert (reading.summary["groups"], reading.summary["prefix"]) == (24, {"groups": 24, "used": True})
    assert load_dataset(frame, group_by_prefix=False).groups is None


def test_people_in_file_names_are_groups_although_each_has_every_label(random):
    who, y = np.arange(120) // 12, np.arange(120) % 3
    frame = pd.DataFrame(random.normal(size=(120, 6)), columns=NOISE).assign(label=y)
    named = frame.assign(file=[f"person{who[i]}_act{y[i]}_d{i % 12}" for i in range(120)])
    assert_grouped(load_dataset(named), who)
    assert load_dataset(frame.assign(file=[f"class{y[i]}/img_{i}.png" for i in range(120)])).groups is None


@pytest.mark.parametrize(("rare", "times"), [(4, 75), (30, 10), (5, 3)])
@pytest.mark.parametrize("binary", [False, True])
def test_oversampled_copies_stay_on_one_side(rare, times, binary, random, read):
    X = random.integers(2, size=(300 + rare, 24)) if binary else random.normal(size=(300 + rare, 6))
    frame = pd.DataFrame(X).add_prefix("v").assign(label=np.arange(300 + rare) < rare)
    source = np.append(np.repeat(np.arange(rare), times), np.arange(rare, rare + 300))
    reading = read(frame.iloc[source].reset_index(drop=True))
    assert_grouped(reading.dataset, source)
    assert (reading.dataset.group, reading.summary["groups"]) == (COPIES, 300 + rare)


@pytest.mark.parametrize("name", ["Patient ID", "specimen"])
@pytest.mark.parametrize("ids", ["P{:03}", "{}"])
def test_an_id_written_once_fills_down(name, ids, save):
    frame, who = subjects([4, 1, 3] * 20)
    written = pd.Series([ids.format(w + 1) for w in who])
    path = save(frame.assign(**{name: written.mask(written.duplicated())}))
    for options in ({}, {"group": name}):
        data = load_dataset(path, **options)
        assert_grouped(data, who)
        assert data.feature_names == NOISE


def test_group_ids_are_cleaned_as_labels_are():
    frame, who = subjects([4] * 30)
    written = [("P{}", "p{}", " P{}.", "P{}\u00a0")[row % 4].format(w) for row, w in enumerate(who)]
    data = load_dataset(frame.assign(patient=written))
    assert_grouped(data, who)
    assert "30 groups, each kept whole" in make_split(data, SplitSettings(), 0).reason


def test_groups_are_not_called_whole_when_most_rows_have_none():
    frame, who = subjects([4] * 30)
    data = load_dataset(frame.assign(patient=[f"P{w}" if w < 6 else None for w in who]), group="patient")
    reason = make_split(data, SplitSettings(), 0).reason
    assert "whole" not in reason
    assert "96 of the 120 rows" in reason
    assert "96 of the 120 rows have no group" in data.notes[-1]


@pytest.mark.parametrize("width", [6, 200])
def test_made_up_rows_are_left_out_or_stay_with_their_original(width, random):
    real = random.normal(size=(330, width))
    source = random.integers(30, size=270)
    others = np.argsort(((real[:30, None] - real[:30]) ** 2).sum(axis=2))[source, random.integers(1, 6, 270)]

    def with_rows(made_up):
        frame = pd.DataFrame(np.vstack([real, made_up]).round(4)).add_prefix("v")
        return load_dataset(frame.assign(label=np.repeat(["rare", "common", "rare"], [30, 300, 270])))

    smote = with_rows(real[source] + random.random((270, 1)) * (real[others] - real[source]))
    assert smote.class_counts[0] == 300
    assert 30 <= smote.class_counts[1] <= 33
    noisy = with_rows(real[source] + 0.03 * random.normal(size=(270, width)))
    assert_grouped(noisy, np.append(np.arange(330), source))


def test_a_smooth_recording_is_not_taken_for_made_up_rows(random):
    smooth = np.sin(np.linspace(0, 6, 300)[:, None] * random.uniform(0.5, 2, 6))
    frame = pd.DataFrame(np.vstack([smooth, random.normal(size=(300, 6))]), columns=NOISE)
    assert load_dataset(frame.assign(label=np.arange(600) // 300)).n_rows == 600


def test_a_part_of_names_whose_rows_are_alike_is_the_group_whatever_their_labels():
    frame, who = subjects([12] * 15)
    frame = frame.assign(label=np.arange(180) % 3, file=[f"Q{w}_{row % 12}.wav" for row, w in enumerate(who)])
    assert_grouped(load_dataset(frame), who)


@pytest.mark.parametrize("ids", ["K{}", "{}"])
@pytest.mark.parametrize("numeric", [False, True])
def test_subjects_whose_labels_vary_are_found_by_their_alike_rows(ids, numeric, random, save):
    frame, who = subjects(random.integers(2, 14, 30))
    label = random.normal(size=30)[who] + random.normal(size=len(who))
    data = load_dataset(
        save(frame.assign(label=label if numeric else label > 0, tag=[ids.format(w) for w in who]))
    )
    assert_grouped(data, who)
    assert data.feature_names == NOISE


def test_subjects_numbered_class_by_class_need_not_be_alike(random):
    frame, who = subjects(random.integers(2, 14, 40), spread=50, in_order=True)
    assert_grouped(load_dataset(frame.assign(chick=who + 1)), who)


def test_a_feature_that_others_follow_is_no_group_in_a_file_sorted_by_it(random):
    age = np.sort(random.integers(20, 70, 400))
    frame = pd.DataFrame({"age": age, "born": 2020 - age, "label": random.random(400) < age / 90})
    data = load_dataset(frame)
    assert (data.groups, data.feature_names) == (None, ["age", "born"])


def test_copies_join_the_groups_that_they_cross():
    frame, who = subjects([4] * 30)
    again = frame.iloc[:20].assign(patient=[f"Q{w}" for w in who[:20]])
    data = load_dataset(pd.concat([frame.assign(patient=[f"P{w}" for w in who]), again], ignore_index=True))
    assert_grouped(data, np.append(who, who[:20]))
    assert data.group == "patient"


def test_a_large_class_of_few_dimensions_is_not_taken_for_near_copies(random):
    X = random.normal(size=(700, 6))
    X[40:] = X[40:, :1] + 0.1 * X[40:]
    assert load_dataset(pd.DataFrame(X, columns=NOISE).assign(label=np.arange(700) < 40)).groups is None


def test_a_dose_with_a_threshold_is_no_group_and_an_age_that_reveals_subjects_stays_a_feature(random):
    frame, who = subjects([10] * 24, seed=1, spread=50)
    data = load_dataset(frame.assign(dose=10 * who, label=who > 11))
    assert (data.groups, data.feature_names) == (None, [*NOISE, "dose"])
    data = load_dataset(frame.assign(age=random.permutation(60)[who] + 20))
    assert_grouped(data, who)
    assert data.feature_names == [*NOISE, "age"]
