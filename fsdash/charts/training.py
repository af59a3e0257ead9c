"""The course of a training run or a genetic search."""

from collections.abc import Mapping

from fsdash.charts.theme import BLUE, ORANGE, Figure, figure, line, marker_line, score_axis, titled
from fsdash.targets.table import MEASURES

History = Mapping[str, list[float]]


def training_chart(history: History, quantity: str, best_epoch: int | None = None) -> Figure:
    """`quantity` is "loss" or a measure."""
    epochs = history.get("epoch", [])
    traces = [
        line(epochs, history.get(f"{part}_{quantity}", []), name, colour, markers=len(epochs) < 25)
        for part, name, colour in (("train", "Training", BLUE), ("validation", "Validation", ORANGE))
    ]
    y = (
        titled("Loss, with the penalty", rangemode="tozero")
        if quantity == "loss"
        else score_axis(MEASURES[quantity].title, MEASURES[quantity])
    )
    shapes = [marker_line(best_epoch)] if best_epoch else []
    x = titled("Epoch", rangemode="tozero")
    if not epochs:  # Plotly would draw accuracies up to 400%
        x, y = x | {"range": [0, 1], "showticklabels": False}, y | {"range": [0, 1]}
    return figure(traces, x=x, y=y, shapes=shapes, hovermode="x unified")


def search_chart(history: History) -> Figure:
    traces = [
        line(history["generation"], history[key], name, colour, markers=True)
        for key, name, colour in (("best", "Best", BLUE), ("mean", "Mean", ORANGE))
    ]
    return figure(
        traces, x=titled("Generation"), y=score_axis("Fitness", MEASURES["accuracy"]), hovermode="x unified"
    )
