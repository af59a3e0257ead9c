"""How many rows each class has."""

from collections.abc import Mapping

from fsdash.charts.theme import Figure, class_style, figure, named_axis, text, titled

MOST_CLASSES = 12


def balance_chart(counts: Mapping[str, int]) -> Figure:
    """Of many classes, the largest and the smallest are drawn."""
    names, sizes = list(counts), list(counts.values())
    shown = list(range(len(names)))
    if len(shown) > MOST_CLASSES:
        shown.sort(key=lambda code: -sizes[code])
        del shown[MOST_CLASSES // 2 : -MOST_CLASSES // 2]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [sizes[code] for code in shown],
        "y": list(range(len(shown))),
        "marker": {"color": [class_style(code)["color"] for code in shown]},
        "text": [f"{sizes[code]:,}" for code in shown],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [text(names[code], 80) for code in shown],
        "hovertemplate": "%{hovertext}: %{x:,} rows<extra></extra>",
    }
    x = titled("Rows", range=[0, 1.2 * max(sizes)], fixedrange=True)
    y = named_axis([names[code] for code in shown], downwards=True) | {"fixedrange": True}
    return figure([bars], x=x, y=y, margin={"l": 10, "r": 10, "t": 4, "b": 10}, showlegend=False)
