"""Marks that several lessons draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fsdash.charts.theme import (
    BLUE,
    GREY,
    ORANGE,
    SYMBOLS,
    Figure,
    Trace,
    class_style,
    figure,
    marker_line,
    numbers,
    titled,
)

BARE = {"showticklabels": False, "showgrid": False, "showline": False, "ticks": ""}
PERCENT = {"tickformat": ".0%"}
TRUTH = {"useful": BLUE, "redundant": ORANGE, "noise": GREY}


def dots(x: Any, y: Any, name: str, marker: Mapping[str, Any], **more: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": numbers(x), "y": numbers(y), "name": name}
    return trace | {"marker": marker, "hoverinfo": "skip", **more}


def bars(x: Any, y: Any, name: str, colour: str | list[str], **more: Any) -> Trace:
    return {
        "type": "bar",
        "x": numbers(x),
        "y": numbers(y),
        "name": name,
        "marker": {"color": colour},
        **more,
    }


def ranked_bars(scores: np.ndarray, useful: np.ndarray, k: int) -> Figure:
    """Scores from the best down, coloured by the truth, with the cutoff after k."""
    ranks = np.arange(1, len(scores) + 1)
    traces = [
        bars(ranks[which], scores[which], name.capitalize(), TRUTH[name], width=0.8, hoverinfo="skip")
        for name, which in (("useful", useful), ("noise", ~useful))
    ]
    x = titled("Rank", range=[0.3, len(scores) + 0.7], showgrid=False)
    cutoff = marker_line(min(k, len(scores)) + 0.5)
    return figure(traces, x=x, y=titled("ANOVA's F"), barmode="overlay", showlegend=True, shapes=[cutoff])


def class_dots(points: np.ndarray, y: np.ndarray, size: int = 6) -> list[Trace]:
    """`points` is rows x 2, in two classes. A triangle must be larger to look as large."""
    across, up = points.astype(float).round(2).T
    return [
        dots(
            across[y == code],
            up[y == code],
            f"Class {name}",
            class_style(code) | {"symbol": SYMBOLS[code], "size": size + 2 * code, "opacity": 0.75},
        )
        for code, name in enumerate("AB")
    ]


def label(x: float, y: float, words: str, **more: Any) -> dict[str, Any]:
    """For a layout's `annotations`."""
    return {"x": float(x), "y": float(y), "text": words, "showarrow": False, **more}


def tag(x: float, y: float, words: str, colour: str, **more: Any) -> dict[str, Any]:
    return label(x, y, f"\N{NBSP}{words}\N{NBSP}", bgcolor=colour, font={"color": "white"}, **more)
