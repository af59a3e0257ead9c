import pytest

from fsdash.errors import InputError
from fsdash.extract.labels import label_items


def from_names(*names):
    return label_items(list(names), None, "source", with_subjects=True)


@pytest.fixture
def from_file(tmp_path):
    def from_file(text, names=("x/001.png", "x/002.png", "y/003.png")):
        (tmp_path / "labels.csv").write_text(text)
        return label_items(list(names), tmp_path / "labels.csv", "source", with_subjects=False)

    return from_file


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        (["cat/1.png", "dog/1.png"], ["cat", "dog"]),
        (["pets/v2/cat/1.png", "pets/v2/dog/more/1.png"], ["cat", "dog"]),
        (["set/train/cat/1.png", "set/test/dog/1.png"], ["cat", "dog"]),
        (["bus/1.png", "train/1.png"], ["bus", "train"]),
        (["train/bus/1.png", "train/train/1.png", "test/train/1.png"], ["bus", "train", "train"]),
        (["bus/train/1.png", "bus/test/1.png", "car/train/1.png"], ["bus", "bus", "car"]),
        (["control/1.png", "test/1.png"], ["control", "test"]),
        (["person01_boxing_d1_uncomp.avi", "person01_walking_d2.avi"], ["boxing", "walking"]),
        (["cat/1.png", "cat/2.png"], ["cat", "cat"]),
        (["1.png"], ["source"]),
    ],
)
def test_classes_come_from_folders(names, classes):
    assert list(from_names(*names).classes.values()) == classes


def test_split_folders_are_kept_as_the_split():
    labels = from_names("Train/a/1.png", "val/b/2.png", "test/a/3.png")
    assert list(labels.parts.values()) == ["train", "val", "test"]
    assert from_names("bus/1.png", "train/1.png").parts == {}


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        (["box/person01_boxing_d1.avi", "run/person02_running_d1.avi"], ["person01", "person02"]),
        (["a/v_Archery_g01_c01.avi", "b/v_Bowling_g02_c03.avi"], ["g01", "g02"]),
        (["run/ann_run1.avi", "walk/Ann_walk.avi", "run/bo_run.avi"], ["ann", "ann", "bo"]),
        (["run/run_ann.avi", "walk/walk_ann.avi", "run/run_bo.avi"], ["ann", "ann", "bo"]),
        (["a/person1_x.avi", "b/person2_x.avi", "b/extra.avi"], ["person1", "person2", "b/extra.avi"]),
        (["a/IMG_001.avi", "b/IMG_002.avi", "a/VID_003.avi", "b/VID_004.avi"], []),
        (["a/clip_one.avi", "b/clip_two.avi"], []),
        (["a/my_holiday.avi", "b/old_film.avi"], []),
        (["run/run_01.avi", "walk/walk_01.avi", "run/run_02.avi"], []),
    ],
)
def test_subjects_are_read_only_from_names_that_reveal_them(names, groups):
    assert list(from_names(*names).groups.values()) == groups


@pytest.mark.parametrize(
    "text",
    [
        "file,kind\ny/003.png,c\nx/001.png,a\nx/002.png,b\n",
        "size,Label,image\n1,a,001.png\n2,b,002.png\n3,c,003.png\n4,d,absent.png\n",
        "001.png;a\n002.png;b\n003.png;c\n",
        "x/001.png\ta\nx/002.png\tb\ny/003.png\tc\n",
        "id,group\n001,a\n002,b\n003,c\n",
        "file,kind\nx\\001.png,a\n./x/002.png,b\ny/003,c\n",
    ],
)
def test_a_label_file_is_joined_by_name(from_file, text):
    assert from_file(text).classes == {"x/001.png": "a", "x/002.png": "b", "y/003.png": "c"}


def test_a_label_file_can_name_subjects(from_file):
    labels = from_file("file,subject,kind\n001.png,ann,a\n002.png,ann,b\n003.png,bo,a\n")
    assert list(labels.groups.values()) == ["ann", "ann", "bo"]


def test_missing_conflicting_and_ambiguous_labels_skip_the_item(from_file):
    names = ("a.png", "b.png", "c.png", "d.png", "x/e.png", "y/e.png")
    labels = from_file("file,label\na.png,u\na.png,u\nb.png,u\nb.png,v\nc.png,\ne.png,v\n", names)
    assert labels.classes == {"a.png": "u"}
    assert list(labels.unlabelled) == list(names[1:])


@pytest.mark.parametrize(
    ("text", "message"),
    [("file,label\nother.png,a\n", "names the files"), ("file,u,v\n001.png,a,b\n", "Name it 'label'")],
)
def test_an_unusable_label_file_says_what_to_change(from_file, text, message):
    with pytest.raises(InputError, match=message):
        from_file(text)
