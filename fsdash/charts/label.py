"""How a numeric label, or a survival time, is distributed."""

import numpy as np

from fsdash.charts.theme import BLUE, GREY, Figure, figure, numbers, text, titled

_MOST_BINS = 24


def label_histogram(y: np.ndarray, label: str) -> Figure:
    """Survival, where `y` is rows x (time, event), is stacked by whether the event happened."""
    values = y if y.ndim == 1 else y[:, 0]
    parts = [("Rows", BLUE, values)]
    if y.ndim > 1:
        parts = [("Event", BLUE, values[y[:, 1] == 1]), ("Censored", GREY, values[y[:, 1] == 0])]
    edges = _edges(values)
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
            "y": numbers(np.histogram(part, edges)[0]),
            "marker": {"color": colour},
            "hovertemplate": f"{name} near %{{x:,.4~g}}: %{{y:,}}<extra></extra>",
        }
        for name, colour, part in parts
    ]
    margin = {"l": 10, "r": 10, "t": 4 if y.ndim == 1 else 26, "b": 10}
    x, rows = titled(text(label, 40), fixedrange=True), titled("Rows", fixedrange=True)
    return figure(bars, x=x, y=rows, barmode="stack", bargap=0.06, margin=margin, showlegend=y.ndim > 1)


def _edges(values: np.ndarray) -> np.ndarray:
    """Whole numbers get bins of a whole width, or the bars would rise and fall with the number that each holds."""
    low, high = values.min(), values.max()
    count = int(np.clip(np.sqrt(len(values)), 5, _MOST_BINS))
    if (values % 1).any():
        return np.histogram_bin_edges(values, count)
    return low - 0.5 + np.ceil((high - low + 1) / count) * np.arange(count + 1)
