"""c+ step by step, on three features, two hidden units and four rows."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import (
    GREEN,
    GREY,
    PALETTE,
    RED,
    Figure,
    faded,
    figure,
    line,
    marker_line,
    named_axis,
)
from fsdash.lessons.drawing import BARE, bars, dots, label, tag
from fsdash.lessons.lesson import Choice, Frame, Lesson, Prediction, Scene
from fsdash.methods.contribution import activation_contribution

# Standardised, as a network's inputs are.
ROWS = np.array([[-3, 1, 1], [-1, -3, 3], [1, 3, -3], [3, -1, -1]]) / np.sqrt(5)
WEIGHT = np.array([[1.5, 0.8, 0.0], [0.4, -1.0, 0.0]])
BIAS = np.array([0.6, 0.3])
_VALUES = np.arange(-20, 21) / 10
_FEATURES, _UNITS = ("x₁", "x₂", "x₃"), ("h₁", "h₂")
_COLOURS = (PALETTE[6], GREEN)  # of the units
_LINKS = [f"{feature} → {unit}" for unit in _UNITS for feature in _FEATURES]


@dataclass(frozen=True, eq=False)
class Working:
    """The steps that `activation_contribution` takes in one go."""

    weight: np.ndarray
    bias: np.ndarray
    mode: str

    @property
    def a(self) -> np.ndarray:
        """Units x features x rows."""
        share = self.bias / (len(_FEATURES) if self.mode == "shared" else 1)
        return self.weight[:, :, None] * ROWS.T + share[:, None, None]

    @property
    def p(self) -> np.ndarray:
        return np.abs(self.a).mean(axis=2)

    @property
    def positive(self) -> np.ndarray:
        return np.maximum(self.a, 0).mean(axis=2)

    @property
    def shares(self) -> np.ndarray:
        return self.positive / self.p.sum(axis=1, keepdims=True)

    @property
    def scores(self) -> np.ndarray:
        return activation_contribution(ROWS, self.weight, self.bias, self.mode)


def moved(move: str, value: float, mode: str) -> Working:
    weight, bias = WEIGHT.copy(), BIAS.copy()
    (weight[0] if move == "Weight" else bias)[0] = value
    return Working(weight, bias, mode.lower())


def scene(move: str, bias: str) -> Scene:
    frames = [_frame(moved(move, value, bias), value, move) for value in _VALUES.tolist()]
    name, slider, start = (
        ("w", "Weight x₁ → h₁", WEIGHT[0, 0]) if move == "Weight" else ("b", "Bias of h₁", BIAS[0])
    )
    return Scene(name, slider, frames, float(start), (1, 1.15, 1.15, 0.9))


def _frame(working: Working, value: float, move: str) -> Frame:
    term = "w·x + b/3" if working.mode == "shared" else "w·x + b"
    panels = [
        ("The network", _network(working, move)),
        (f"1. a = {term}, on four rows", _activations(working)),
        ("2. p = mean |a|", _potentials(working)),
        ("3. c+ = sum of the shares", _scores(working)),
    ]
    shares = zip(working.positive[:, 0], working.p.sum(axis=1), strict=True)
    total = " + ".join(f"{positive:.2f} / {received:.2f}" for positive, received in shares)
    rule = "its positive part over all the p that a unit receives, added over the units"
    return Frame(value, panels, f"c+ of x₁ = {total} = {working.scores[0]:.2f}: {rule}.")


def _network(working: Working, move: str) -> Figure:
    inputs, units = np.array([0.0, 1, 2]), np.array([0.45, 1.55])
    traces, words = [], []
    for (unit, feature), weight in np.ndenumerate(working.weight):
        colour = RED if move == "Weight" and unit == feature == 0 else _COLOURS[unit]
        style = {"color": colour, "width": 0.7 + 4 * abs(float(weight)), "dash": "solid" if weight else "dot"}
        traces.append(
            line([0, 1], [inputs[feature], units[unit]], "", GREY, hoverinfo="skip") | {"line": style}
        )
        words.append((0.3, 0.7 * inputs[feature] + 0.3 * units[unit], f"{weight:g}", colour))
    for unit, bias in enumerate(working.bias):
        colour = RED if move == "Bias" and unit == 0 else _COLOURS[unit]
        words.append((1, units[unit] + 0.32, f"b = {bias:g}", colour))
    named = {"mode": "markers+text", "textfont": {"color": "white", "size": 16}}
    traces += [
        dots([0, 0, 0], inputs, "", {"size": 38, "color": "#5B6673"}, text=_FEATURES, **named),
        dots([1, 1], units, "", {"size": 42, "color": _COLOURS, "opacity": 1}, text=_UNITS, **named),
    ]
    tags = [tag(x, y, number.replace("-", "−"), colour) for x, y, number, colour in words]
    x, y = BARE | {"range": [-0.2, 1.27]}, BARE | {"range": [2.25, -0.25]}
    return figure(traces, x=x, y=y, annotations=tags, showlegend=False)


def _activations(working: Working) -> Figure:
    a = working.a.ravel()
    link = np.repeat(np.arange(len(_LINKS)), len(ROWS))
    colours = np.array(_COLOURS)[link // len(_FEATURES)]
    traces = [
        dots(a[side], link[side], name, {"size": 10, "symbol": symbol, "color": colours[side].tolist()})
        | {"hoverinfo": "x"}
        for side, name, symbol in ((a >= 0, "Positive", "circle"), (a < 0, "Negative", "circle-open"))
    ]
    reach = 3.7 if working.mode == "shared" else 4.4
    y = named_axis(_LINKS, downwards=True)
    return figure(traces, x={"range": [-reach, reach]}, y=y, shapes=[marker_line(0)], showlegend=True)


def _potentials(working: Working) -> Figure:
    colours, links = [colour for colour in _COLOURS for _ in _FEATURES], range(len(_LINKS))
    positive, p = working.positive.ravel(), working.p.ravel()
    across = {"orientation": "h", "hoverinfo": "x", "width": 0.55}
    written = {"text": [f"{value:.2f}" for value in p], "textposition": "outside", "cliponaxis": False}
    traces = [
        bars(p, links, "p", [faded(colour, 0.3) for colour in colours], **across, **written),
        bars(positive, links, "Its positive part", colours, **across),
    ]
    y = named_axis(_LINKS, downwards=True)
    return figure(traces, x={"range": [0, 2.7], "dtick": 1}, y=y, barmode="overlay")


def _scores(working: Working) -> Figure:
    traces = [
        bars(range(len(_FEATURES)), share, f"Of {unit}", colour, hoverinfo="y")
        for share, unit, colour in zip(working.shares, _UNITS, _COLOURS, strict=True)
    ]
    totals = [label(i, score, f"<b>{score:.2f}</b>", yshift=11) for i, score in enumerate(working.scores)]
    drawn = figure(traces, x=named_axis(_FEATURES), y={"range": [0, 1]}, barmode="stack", annotations=totals)
    drawn["layout"]["legend"]["traceorder"] = "normal"
    return drawn


LESSON = Lesson(
    "Contribution",
    "How does a network's first layer score a feature?",
    "Drag the weight from 1.5 to 0, and on to −1.5. Does its sign matter? Then switch to the full bias: "
    "why does x₃, with no weights at all, gain?",
    Prediction(
        "When a weight goes from 1.5 to −1.5, its feature's score",
        ("falls", "ends the same", "turns negative"),
        "ends the same",
    ),
    "c+ is a feature's share of the push on the hidden units. A weight's size counts, not its sign. The "
    "full bias overrates useless features.",
    (
        Choice("move", "Move", "What the slider changes.", ("Weight", "Bias"), "Weight"),
        Choice(
            "bias",
            "Bias is",
            "Shared gives each feature a third of a unit's bias. Full, as in the paper, gives each all.",
            ("Shared", "Full"),
            "Shared",
        ),
    ),
    scene,
)
