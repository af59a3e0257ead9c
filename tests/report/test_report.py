import re
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from fsdash.charts.theme import figure, line, named_axis, text, titled
from fsdash.report.drawing import draw
from fsdash.report.figures import exhibits
from fsdash.report.methods_text import MethodsText
from fsdash.study import steps
from tests.report import awkward


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(out):
    return Parsed((out / "report.html").read_text("utf-8"))


def test_the_report_runs_and_fetches_nothing(report):
    assert not {"script", "img", "link", "iframe", "a", "i"} & set(report.tags)
    assert not [name for name, _ in report.attributes if name.startswith("on")]
    targets = [value for name, value in report.attributes if name.endswith(("href", "src"))]
    assert targets and all(value.startswith(("#", "data:")) for value in targets)


def test_the_report_holds_what_a_reviewer_asks_for(study, report):
    expected = [study.finding(), *study.select(), *awkward.CLASSES, awkward.LABEL, awkward.SET_ASIDE]
    expected += [
        study.method.citation,
        study.result(steps.LOAD).file_hash,
        study.result(steps.CONTROL).verdict,
    ]
    expected += [f"numpy {np.__version__}", "The seed was 0", "Stability against k", "PCA: Top 7"]
    assert [text for text in expected if text not in report.text] == []
    assert report.tags["svg"] == len(exhibits(study))


def test_methods_say_what_ran_and_nothing_else(study):
    methods = MethodsText(study)
    text = " ".join(methods.paragraphs)
    for fact in (
        "3-fold nested",
        "30 groups, each kept whole",
        "8 ReLU",
        "fixed in the settings",
        "pinned 6",
        "19 shuffles",
    ):
        assert fact in text
    assert {int(n) for n in re.findall(r"\[(\d+)\]", text)} == set(range(1, len(methods.citations) + 1))

    other = study.variant(
        k=None, seed=3, pinned=[], split={"scheme": "holdout"}, small={"activation": "tanh"}
    )
    text = " ".join(MethodsText(other).paragraphs)
    for fact in ("70/10/20", "8 tanh", "within one standard error", "The seed was 3"):
        assert fact in text
    assert not re.search("shuffles|pinned|Stability|cross-validation|pictured", text)


def test_every_figure_is_written_in_both_formats(study, out):
    for exhibit in exhibits(study):
        stem = out / "figures" / f"figure-{exhibit.name}"
        picture = np.array(Image.open(stem.with_suffix(".png")).convert("RGB"), dtype=int)
        coloured = np.ptp(picture, axis=2) > 60
        assert picture.shape[1] >= 1000 and coloured.sum() > 200, exhibit.name
        assert exhibit.title in "".join(ElementTree.parse(stem.with_suffix(".svg")).getroot().itertext())


@pytest.mark.parametrize("name", [*awkward.USEFUL, "_private", "a & b", "基因"])
def test_names_are_drawn_as_they_are_written(name):
    traces = [line([0, 1], [0, 1], text(name), "#000000")]
    chart = figure(traces, x=titled(text(name)), y=named_axis([name, "bell\x07"]), showlegend=True)
    drawn = list(ElementTree.fromstring(draw(chart, "svg", (5, 3))).itertext())
    assert drawn.count(name) == 3 and r"bell\x07" in drawn
