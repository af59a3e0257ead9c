import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from fsdash.charts.theme import figure, line, marker_line, titled
from fsdash.report.drawing import draw

RED = "#FF0000"
NOTE = {"text": "41 at risk", "x": 1, "y": 0, "xref": "x", "yref": "paper", "yshift": -50, "showarrow": False}


def chart(trace=None, x=None, **layout):
    return figure([line([0, 1, 2], [1, 0.5, 0], "", RED) | (trace or {})], x=x or {}, y={}, **layout)


def pixels(picture, channel):
    """Rows and columns of the pixels that are clearly red (0) or blue (2)."""
    rgb = np.array(Image.open(io.BytesIO(draw(picture, "png", (4, 3)))).convert("RGB"), dtype=int)
    return np.nonzero(rgb[..., channel] - rgb[..., 1] > 150)


@pytest.mark.parametrize(
    ("picture", "named"),
    [
        (chart({"type": "box"}), "box"),
        (chart({"error_y": {"array": [1, 1, 1]}}), "error_y"),
        (chart({"fill": "tonexty"}), "tonexty"),
        (chart({"line": {"color": RED, "shape": "spline"}}), "spline"),
        (chart({"marker": {"color": [0, 1, 2]}}), "marker.color"),
        (figure([{"type": "bar", "x": [0], "y": [1]}], x={}, y={}), "orientation"),
        (chart(x={"type": "date"}), "date"),
        (chart(x={"tickformat": "$.2f"}), "tickformat"),
        (chart(barmode="stack"), "barmode"),
        (chart(shapes=[marker_line(1) | {"x1": 2}]), "upright"),
        (chart(annotations=[NOTE | {"showarrow": True}]), "showarrow"),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_name(picture, named):
    with pytest.raises(NotImplementedError, match=named):
        draw(picture, "svg", (4, 3))


def test_a_step_line_goes_across_and_then_down():
    rows, columns = pixels(chart({"line": {"color": RED, "shape": "hv"}}), 0)
    first_step = columns < np.mean([columns.min(), columns.max()]) - 10
    assert np.ptp(rows[first_step]) < 10 and rows[first_step].min() == rows.min()


def test_an_annotation_below_the_axis_is_drawn_in_its_colour():
    picture = chart(x=titled("Days"), annotations=[NOTE | {"font": {"color": "#0000FF"}}])
    (line_rows, line_columns), (rows, columns) = pixels(picture, 0), pixels(picture, 2)
    assert rows.min() > line_rows.max() + 60
    assert columns.mean() == pytest.approx(line_columns.mean(), abs=20)


def test_a_percent_axis_stops_where_it_is_clipped():
    axis = {"tickformat": ".2~%", "hoverformat": ".1%", "autorangeoptions": {"clipmax": 1.02}}
    picture = figure([line([0, 1], [1, 1], "", RED)], x={}, y=axis)
    texts = ElementTree.fromstring(draw(picture, "svg", (4, 3))).itertext()
    assert 100 <= max(float(text[:-1]) for text in texts if text.endswith("%")) <= 102
