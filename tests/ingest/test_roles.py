import json

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset
from fsdash.ingest.options import LoadOptions

FEATURES = ["âge", "income", "delta", "city"]
ROWS = np.arange(60)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("Unnamed: 0", ROWS * 7, "index"),
        ("n", ROWS + 1, "counts the rows"),
        ("n", ROWS % 30, "counts the rows"),
        ("n", ROWS * 7 % 60, "numbers the rows"),
        ("sampleID", ROWS * 7919 % 10007, "an id"),
        ("chart number", 5_300_000 + ROWS * 7919 % 10007, "long whole numbers"),
        ("code", [f"x{i}" for i in ROWS], "own value"),
        ("remark", [f"seen on the {i}th of May" for i in ROWS], "free text"),
        ("same", 3, "constant"),
        ("same", "x", "constant"),
        ("nothing", np.nan, "empty"),
        ("state", ["S", "W", "W"] * 20, "restates"),
        ("state", ["S", "W1", "W2"] * 20, "restates"),
        ("fold", ROWS % 5, "folds"),
        ("date of birth", pd.date_range("1970-01-13", periods=60).astype(str), "dates"),
    ],
)
def test_set_aside_with_a_reason(name, values, why, plain, save):
    plain.insert(2, name, values)
    data = load_dataset(save(plain))
    assert data.feature_names == FEATURES
    assert why in data.excluded[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hour", ROWS % 12),
        ("price", 100_000 + ROWS * 7919 % 10007 * 50),
        ("body mass index", 20 + ROWS * 7 % 11),
        ("patient_age", 20 + ROWS * 7 % 31),
        ("time", ROWS * 7919 % 300),
        ("patient", (ROWS % 13 == 0) * (ROWS // 13 + 1)),
        ("persons", ROWS % 4 * 2),
        ("strand", ["+", "-"] * 30),
    ],
)
def test_ordinary_columns_stay(name, values, plain, save):
    plain.insert(2, name, values)
    assert name in load_dataset(save(plain)).feature_names


def test_every_choice_is_reversible(plain, save):
    path = save(plain.assign(n=ROWS, state=plain["class"].str.upper(), grade=ROWS % 4))
    roles = {"n": "feature", "state": "feature", "grade": "category"}
    data = load_dataset(path, roles=roles, drop=["âge"], keep=["delta"])
    assert data.feature_names == ["income", "delta", "city", "n", "state", "grade"]
    assert (list(data.categories), data.always_keep) == (["city", "state", "grade"], ["delta"])
    assert data.excluded == {"âge": "set aside by you"}


def test_a_number_that_separates_the_classes_is_kept_and_flagged(plain, read):
    reading = read(plain.assign(leak=(plain["class"] == "sick") * 10 + plain["delta"]))
    assert reading.dataset.feature_names[-1] == "leak"
    assert [bool(flag) for flag in reading.summary["columns"]["flag"]] == [False] * 5 + [True]


def test_other_forms_of_the_label_are_set_aside(plain):
    frame = plain.assign(
        grade=ROWS % 4,
        **{"class": ROWS % 4 // 2},
        **{name: 1 * (i == ROWS % 4) for i, name in enumerate("PQRS")},
    )
    assert set(load_dataset(frame, label="grade").excluded) == {"class", "P", "Q", "R", "S"}
    several = plain.drop(columns="class").assign(**{f"label_{i}": ROWS // i % 2 for i in (1, 2, 3)})
    assert load_dataset(several, label="label_2").feature_names == FEATURES


@pytest.mark.parametrize("name", ["subject", "PatientID", "participant no", "customer_id", "ID"])
def test_a_repeated_subject_is_the_group(name, plain, save):
    path = save(plain.assign(**{name: ROWS // 4 + 100}))
    data = load_dataset(path)
    assert (data.group, len(set(data.groups)), data.feature_names) == (name, 15, FEATURES)
    ungrouped = load_dataset(path, no_group=True)
    assert (ungrouped.groups, ungrouped.feature_names) == (None, FEATURES)


def test_an_ids_prefix_is_the_group_where_it_names_subjects(plain):
    mice = plain.assign(id=[f"m{i % 12}_{i}" for i in ROWS])
    assert len(set(load_dataset(mice).groups)) == 12
    assert load_dataset(mice, group_by_prefix=False).groups is None
    sites = plain.assign(id=[f"site{i % 4}-{i}" for i in ROWS])
    assert load_dataset(sites).groups is None
    assert len(set(load_dataset(sites, group="id").groups)) == 4


def test_clips_need_one_label_each(plain):
    assert len(set(load_dataset(plain.assign(clip=ROWS % 12)).clips)) == 12
    mixed = load_dataset(plain.assign(clip=ROWS // 6))
    assert (mixed.clips, mixed.group) == (None, "clip")


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%d/%m/%y", "%d %b %Y"])
def test_dates_give_times(style, plain, random, save):
    dates = pd.date_range("2024-01-01", periods=60, freq="3D")[random.permutation(60)]
    data = load_dataset(save(plain.assign(when=dates.strftime(style))))
    assert np.argsort(data.times).tolist() == np.argsort(dates).tolist()


def test_dates_that_read_two_ways_are_not_guessed(plain, random):
    frame = plain.assign(when=[f"{day}/{month}/2024" for day, month in random.integers(1, 13, (60, 2))])
    assert load_dataset(frame).times is None
    with pytest.raises(InputError, match="day or the month first"):
        load_dataset(frame, roles={"when": "time"})


def test_labels_are_unified_and_unlabelled_rows_counted(plain, save, read):
    plain.loc[:5, "class"] = [" SICK ", "Well", None, "[Not Available]", "well\u00a0", "-"]
    reading = read(save(plain))
    assert reading.summary["classes"] == {"sick": 19, "well": 38}
    assert "Left out 3 rows with no label." in reading.dataset.notes
    assert reading.dataset.row_ids[2] == "row 5"


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["10", "2.0", "2"], ["2", "10"]),
        (["+", "-", "-"], ["+", "-"]),
        (["TRUE", "FALSE", "TRUE"], ["FALSE", "TRUE"]),
        (["None", "mild", "01"], ["01", "None", "mild"]),
        (["0.5", "1.5", "1.5"], ["0.5", "1.5"]),
    ],
)
def test_labels_keep_their_names(labels, names, plain, save):
    assert load_dataset(save(plain.assign(**{"class": labels * 20}))).class_names == names


def test_tiny_classes_are_left_out_or_merged(plain, read):
    plain.loc[:2, "class"] = ["rare", "rare", "odd"]
    reading = read(plain)
    assert (reading.dataset.n_rows, reading.dataset.class_names) == (57, ["sick", "well"])
    assert "left out 3 rows of 2 classes too small to split: 'odd', 'rare'" in reading.dataset.notes[0]
    assert reading.summary["small_classes"] == {"odd": 1, "rare": 2}
    assert load_dataset(plain, drop_classes=["rare", "odd"]).n_rows == 57
    merged = load_dataset(plain, merge_classes={"rare": "other", "odd": "other"})
    assert (merged.class_names[0], merged.class_counts[0]) == ("other", 3)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda f: f.assign(**{"class": "a"}), {}, "only one class"),
        (lambda f: f.assign(**{"class": None}), {}, "No row has a label"),
        (lambda f: f, {"label": "income", "target": "classes"}, "read it as a number"),
        (lambda f: f, {"label": "âge", "target": "classes"}, "too small to split"),
        (lambda f: f.assign(n=[f"x{i}" for i in ROWS]), {"label": "n"}, "like an id"),
        (lambda f: f[["income", "delta"]], {}, "No label was found"),
        (lambda f: f[["class"]].assign(same=1), {}, "No column is usable"),
        (lambda f: f, {"label": "clas"}, "Did you mean 'class'"),
        (lambda f: f, {"label": "class", "group": "5"}, "both the label and the group"),
        (lambda f: f, {"drop_classes": ["ill"]}, "no class 'ill'"),
        (lambda f: f, {"roles": {"city": "split"}}, "train, validation and test"),
        (lambda f: f, {"labels": "nowhere.csv"}, "In the label file"),
    ],
)
def test_a_problem_names_its_cause_and_leaves_a_summary(change, options, cause, plain, read):
    reading = read(change(plain), **options)
    assert reading.dataset is None
    assert cause in reading.problem
    assert json.loads(json.dumps(reading.summary, allow_nan=False))["preview"]


def test_one_dirty_cell_is_missing_but_levels_stay_levels(plain, save):
    frame = plain.assign(children=["0", "1", "2", "1", "3+"] * 12, gene=["AA", "Aa", "aa", "Aa"] * 15).astype(
        object
    )
    frame.loc[7, "income"], frame.loc[8, "city"] = "approx. 5", "new york"
    data = load_dataset(save(frame))
    assert {name: len(levels) for name, levels in data.categories.items()} == {
        "city": 3,
        "children": 4,
        "gene": 3,
    }
    assert np.argwhere(np.isnan(data.X)).tolist() == [[7, 1]]
    assert "'approx. 5' in row 8" in data.notes[0]


def test_names_stay_with_their_columns(plain, save):
    signal = (plain["class"] == "sick") + plain["delta"] / 100
    frame = pd.concat(
        [plain.assign(id=ROWS, same=1, none=None), plain["delta"], signal.rename("last")], axis=1
    )
    frame.loc[3, "class"] = None
    data = load_dataset(save(frame), drop=["income"])
    assert data.feature_names == ["âge", "delta", "city", "delta (2)", "last"]
    np.testing.assert_array_equal(data.X[:, -1].round(), data.y == 0)


def test_the_files_own_test_rows_decide_no_role(plain):
    frame = plain.assign(part=np.where(ROWS < 45, "train", "test"), state=plain["class"].str[0], flat=0.0)
    changed = frame.copy()
    changed.loc[45:, ["state", "flat", "city"]] = ["w", 5.0, "Oslo"]
    first, second = load_dataset(frame), load_dataset(changed)
    assert first.description() == second.description()
    np.testing.assert_array_equal(first.X[:45], second.X[:45])


def test_skewed_counts_are_offered_a_logarithm(plain, random, read):
    frame = plain.assign(reads=np.exp(random.normal(3, 2, 60)).round())
    assert (read(frame).summary["skewed"], read(frame).dataset.logged) == (1, [])
    data = load_dataset(frame, log=True)
    assert data.logged == ["reads"]
    np.testing.assert_allclose(data.X[:, -1], np.log1p(frame["reads"]), rtol=1e-6)


def test_pixels_keep_their_places_and_a_spectrum_is_no_image(random):
    images = gaussian_filter(random.normal(size=(60, 12, 12)), (0, 1.5, 1.5)).reshape(60, -1)
    images[:, :5] = 0
    data = load_dataset(pd.DataFrame(images).add_prefix("p").assign(label=ROWS % 2))
    assert (data.image_shape, data.pixels.tolist()) == ([12, 12], list(range(5, 144)))
    spectra = gaussian_filter1d(random.normal(size=(60, 144)), 15)
    assert load_dataset(pd.DataFrame(spectra).add_prefix("p").assign(label=ROWS % 2)).image_shape is None


def test_name_prefixes_are_blocks():
    data = load_dataset("sample:planted")
    assert data.blocks == [name.partition("_")[0] for name in data.feature_names]


@pytest.mark.parametrize(
    "values",
    [{"lable": "a"}, {"roles": {"a": "king"}}, {"transpose": "yes"}, {"decimal": ";"}, {"header": -1}],
)
def test_options_are_checked(values):
    with pytest.raises(InputError):
        LoadOptions.from_dict(values)


def test_options_survive_json(tmp_path):
    options = LoadOptions(label=3, labels=tmp_path, drop="a", roles={"b": "id"})
    assert LoadOptions.from_dict(json.loads(json.dumps(options.to_dict()))) == options


def test_a_declaration_outranks_a_guess(tmp_path, random):
    path = tmp_path / "table.npz"
    arrays = {"patient_id": ROWS // 2, "groups": ROWS // 6, "y": ROWS % 2}
    np.savez(path, X=random.normal(size=(60, 3)), **arrays)
    assert load_dataset(path).group == "groups"


def test_a_tumours_site_and_a_measured_centre_are_no_batches(plain, random):
    frame = plain.assign(site=random.choice(["lung", "colon"], 60), center=random.choice([0.5, 1.5, 2.5], 60))
    data = load_dataset(frame)
    assert (data.batch, data.feature_names) == (None, [*FEATURES, "site", "center"])


@pytest.mark.parametrize(("width", "step"), [(5, 0.5), (400, 1)])
def test_the_label_in_numbers_is_set_aside_also_in_a_wide_table(width, step, random):
    y = np.arange(60) % 3
    frame = pd.DataFrame(random.normal(size=(60, width))).add_prefix("g")
    assert list(load_dataset(frame.assign(coded=y * step, label=np.array(list("abc"))[y])).excluded) == [
        "coded"
    ]


def test_the_last_nominal_attribute_of_an_arff_file_is_the_likeliest_label(save):
    header = "@relation r\n@attribute a real\n@attribute type {u,v}\n@attribute buys {n,y}\n@data\n"
    rows = "".join(f"{row * 7 % 31}.5,{'uv'[row % 3 > 0]},{'ny'[row % 2]}\n" for row in range(30))
    assert load_dataset(save(header + rows)).label == "buys"


def test_the_summary_names_the_label_files_columns(plain, save, read):
    labels = save(plain[["city", "class"]], "labels.csv")
    assert read(plain.drop(columns="class"), labels=labels).summary["label_file_columns"] == ["city", "class"]
    assert read(plain).summary["label_file_columns"] == []
