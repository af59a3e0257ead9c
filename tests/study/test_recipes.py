import pytest

from fsdash import Study
from fsdash.study import steps
from tests.generated import planted


def test_roy_lays_out_the_papers_tables_with_its_weight_counts():
    study = Study.create(planted(240, 426, useful=20, classes=6)).configure(recipe="roy")
    result = study.run(steps.RECIPE)
    costs = {row[0]: row[1:] for row in result.tables["Table III. Cost"]}
    assert costs["All 426, weights"] == ["432,000", "1,432,000", "2,432,000"]
    assert costs["Top 30, weights"] == ["3,600", "13,600", "23,600"]
    rivals = result.tables["Table IV. Selection against PCA, 3 hidden layers"]
    assert [row[0] for row in rivals[1:]] == ["Top 30", "PCA, 30 components", "Top 100", "Last 30"]
    assert [view.title for view in result.embeddings] == ["Top 30", "Ranks 31 to 60", "Last 30"]
    assert [matrix.sum() for matrix in result.confusions.values()] == [48] * 3
    assert study.settings.baseline.layers == 1


def test_liu_ends_with_a_search_from_coin_flips():
    result = Study.create(planted(100, 120, useful=20)).configure(recipe="liu").run(steps.RECIPE)
    baseline, top, search = result.tables.values()
    assert baseline[1][0] == top[1][0] == "Train (70 rows)"
    assert int(search[1][1]) == pytest.approx(60, abs=20)
    assert float(search[2][1].rstrip("%")) > 80
    assert result.search["generation"][-1] == 10
