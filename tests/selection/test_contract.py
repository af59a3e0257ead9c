"""What every row of the rule table promises."""

import numpy as np
import pytest

from fsdash import Study
from fsdash.methods.ranking import Ranking
from fsdash.methods.table import METHODS
from fsdash.report.document import report_html
from fsdash.selection import knee
from fsdash.selection.curve import Curve
from fsdash.selection.decoys import Decoys
from fsdash.selection.selection import Evidence
from fsdash.selection.table import RULES
from fsdash.study import steps
from tests.generated import QUICK, planted

every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
SCORES = np.array([10, 9, 8] + [0.1] * 20)
CURVE = Curve("accuracy", [1, 3, 10, 23], [0.5, 0.89, 0.9, 0.91], [0.03] * 4, [0.03] * 4)
DECOYS = Decoys(np.maximum(np.arange(23) - 2, 0))
FEW_FOLDS = {"split": {"folds": 3, "repeats": 1}}


@every_rule
def test_three_clear_features_are_kept_and_no_other(rule):
    selection = rule.select(Evidence(Ranking(SCORES[::-1], subset_size=3), curve=CURVE, decoys=DECOYS))
    assert (selection.features.tolist(), selection.rule) == ([22, 21, 20], rule.id)


@every_rule
def test_pins_are_kept_and_push_nothing_out(rule):
    curve = Curve("accuracy", [2, 5, 10], [0.5, 0.89, 0.9], [0.03] * 3, [0.03] * 3)
    assert rule.select(
        Evidence(Ranking(SCORES, subset_size=3), (7, 9), curve, decoys=DECOYS)
    ).features.tolist() == [
        7,
        9,
        0,
        1,
        2,
    ]


@every_rule
def test_a_lone_feature_is_kept(rule):
    assert (
        rule.select(
            Evidence(
                Ranking(np.ones(1), 1),
                decoys=Decoys(np.zeros(1)),
                curve=Curve("accuracy", [1], [0.9], [0.1], [0.1]),
            )
        ).k
        == 1
    )


@every_rule
def test_it_is_stored_as_a_rule_which_the_folds_repeat(rule):
    method = next(name for name in ("anova", "contribution", *METHODS) if rule.suits(METHODS[name]))
    study = Study.create(planted(90, 8)).configure(method=method, rule=rule.id, **QUICK, **FEW_FOLDS)
    ks = study.compare().arms["nested"].ks
    assert Study.open(study.folder).selection.rule == rule.id
    assert rule.worded(study.settings)[1] in report_html(study).replace("&#39;", "'")
    if not (rule.needs_curve or rule.needs_decoys):
        rankings = [steps.experiment(study).cache.recall(fold)[1] for fold in study.split.folds]
        assert ks == [rule.select(Evidence(ranking)).k for ranking in rankings]


def test_the_share_follows_its_setting():
    assert [RULES["share"].select(Evidence(Ranking(SCORES), share=share)).k for share in (0.3, 1)] == [1, 23]


def test_a_curve_is_clearly_better_only_beyond_both_errors():
    rival = Curve("accuracy", CURVE.ks, [0.8, 0.91, 0.9, 0.9], CURVE.errors, CURVE.margins)
    assert [rival.clearly_beats(CURVE, k) for k in (1, 3)] == [True, False]


def test_a_selection_may_be_empty(monkeypatch):
    monkeypatch.setattr(knee, "choose", lambda _: 0)
    study = Study.create(planted()).configure(
        method="forest", methods={"forest": {"trees": 5}}, rule="knee", **QUICK
    )
    assert (study.select(), len(study.selection.bottom), len(study.embed().rows)) == ([], 0, 0)
    assert study.compare().arms["selected"].measures["auc"].value == 0.5
    assert study.finding().startswith("A model with no features")
    assert np.ptp(study.run(steps.PREDICTOR).outputs(np.empty((4, 0))), axis=0).max() == 0
    assert study.finding() in report_html(study)
