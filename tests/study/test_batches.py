import json

import numpy as np
import pandas as pd
import pytest

from fsdash import Study, load_dataset
from fsdash.cli import main
from fsdash.study import steps


def cohort(confounded):
    """Each of four sites shifts `drift`. Where confounded, the label follows the site and nothing else."""
    random, site = np.random.default_rng(0), np.arange(400) % 4
    y = (random.random(400) < (np.array([0.1, 0.9, 0.15, 0.85])[site] if confounded else 0.5)).astype(int)
    frame = pd.DataFrame(random.normal(size=(400, 4)), columns=["marker", "drift", "a", "b"])
    frame["marker"] += 2 * y * (not confounded)
    frame["drift"] += 4 * (site % 2)
    return frame.assign(
        Collection_Site=np.array(list("NESW"))[site],
        tumour_site=random.choice(["left", "right"], 400),
        label=y,
    )


def test_a_site_is_proposed_as_the_batch_and_is_no_feature():
    frame = cohort(False)
    data = load_dataset(frame)
    assert (data.batch, set(data.batches), data.feature_names[-1]) == (
        "Collection_Site",
        set("NESW"),
        "tumour_site",
    )
    assert any("'Collection_Site' is taken for the batch" in note for note in data.notes)
    assert load_dataset(frame, roles={"Collection_Site": "category"}).batch is None
    assert load_dataset(frame, batch="tumour_site").batch == "tumour_site"


@pytest.mark.parametrize("confounded", [False, True])
def test_leaving_a_site_out_shows_whether_the_panel_travels(confounded):
    check = (
        Study.create(load_dataset(cohort(confounded)))
        .configure(method="anova", model="linear", k=1)
        .run(steps.BATCHES)
    )
    assert check.usual > 0.75 and len(check.batches) == 4
    assert (check.confounding > 0.7, check.overall.value < 0.55) == (confounded, confounded)
    assert ("cannot be told from chance" in check.finding) == (check.overall.low <= 0.5) == confounded


def test_the_command_and_the_report_give_each_batchs_score(tmp_path, capsys):
    cohort(False).rename(columns={"Collection_Site": "where"}).to_csv(
        file := tmp_path / "sites.csv", index=False
    )
    assert (
        main(
            [
                "run",
                str(file),
                "--batch",
                "where",
                "--method",
                "anova",
                "--model",
                "linear",
                "--k",
                "1",
                "--json",
                "--out",
                str(tmp_path / "out"),
            ]
        )
        == 0
    )
    batches = json.loads(capsys.readouterr().out)["batches"]
    assert [each["batch"] for each in batches["batches"]] == list("ENSW")
    assert "A batch that is left out gets" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_finding_on_four_groups_agrees_with_its_interval():
    study = Study.create(load_dataset(cohort(False), group="Collection_Site")).configure(
        method="anova", model="linear"
    )
    assert study.compare().arms["nested"].measures["balanced_accuracy"].low > 0.5
    assert study.compare().signal
