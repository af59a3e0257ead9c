"""A linear model as a formula in the file's own units: its preparation is folded into the coefficients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import NUMERIC, PRESENT, Preparation
from fsdash.evaluation.predictor import Predictor
from fsdash.evaluation.profile import with_label

if TYPE_CHECKING:
    import pandas as pd

_RATIOS = {"classes": "Odds ratio", "survival": "Hazard ratio"}
_MOST_LOG = 80.0  # keeps an exponential within float32


@dataclass(frozen=True, eq=False)
class Amount:
    """A number, held from `low` to `high`, or `fill` where it is missing; then any logarithm is taken."""

    feature: str
    coefficients: np.ndarray  # one an equation
    log: bool  # sign(x) * ln(1 + |x|)
    low: float
    high: float
    fill: float
    deviation: float  # in the training rows, after any logarithm

    @property
    def name(self) -> str:
        return f"ln(1 + {self.feature})" if self.log else self.feature


@dataclass(frozen=True, eq=False)
class Indicator:
    """1 where the feature has this level. Without a level: where it is missing, or is a new category."""

    feature: str
    coefficients: np.ndarray
    level: str | None = None
    is_reference: bool = False  # the level that the others are compared with

    @property
    def name(self) -> str:
        return f"[{self.feature} is {'missing' if self.level is None else self.level}]"


@dataclass(frozen=True, eq=False)
class Formula:
    """For classes, each equation is the log odds of one class against `base`."""

    label: str
    kind: str  # of the label
    outcomes: list[str]  # one an equation: a class, or the label
    base: str | None
    intercepts: np.ndarray
    terms: list[Amount | Indicator]  # the best feature's first

    @property
    def ratio(self) -> str | None:
        """What the exponential of a coefficient is called."""
        return _RATIOS.get(self.kind)

    def left_side(self, equation: int) -> str:
        if self.base is not None:
            return f"log odds of {with_label(self.label, self.outcomes[equation])} against {self.base}"
        return "log relative risk" if self.kind == "survival" else self.label

    def equation(self, equation: int = 0) -> str:
        parts = ((term.coefficients[equation], term.name) for term in self.terms)
        lines = [f"  {'-' if size < 0 else '+'} {abs(size):.6g} × {name}" for size, name in parts if size]
        return "\n".join([f"{self.left_side(equation)} = {self.intercepts[equation]:.6g}", *lines])

    def __str__(self) -> str:
        return "\n\n".join(map(self.equation, range(len(self.outcomes))))

    def table(self, equation: int = 0) -> "pd.DataFrame":
        """A row a term, after the intercept. A cell that does not apply is NaN."""
        import pandas as pd

        rows: list[dict[str, Any]] = [{"Term": "Intercept", "Coefficient": self.intercepts[equation]}]
        for term in self.terms:
            size = term.coefficients[equation]
            row = {"Term": term.name, "Coefficient": size}
            if self.ratio:
                row[f"{self.ratio} per unit"] = _exp(size)
            if isinstance(term, Amount):
                by_deviation = size * term.deviation
                row[f"{self.ratio or 'Change'} per SD"] = _exp(by_deviation) if self.ratio else by_deviation
                row |= {"Missing becomes": term.fill, "Clipped below": term.low, "Clipped above": term.high}
            rows.append(row)
        return pd.DataFrame(rows)


def formula_of(predictor: Predictor, dataset: Dataset, positive: int | None = None) -> Formula:
    """Of two classes, the one equation is the `positive` one's. More are compared with the largest."""
    weight, bias = (predictor.model.arrays[name].astype(float) for name in ("weight_0", "bias_0"))
    outcomes, base = [dataset.label], None
    if classes := dataset.class_names:
        bias = bias + predictor.reference.get("class_offset", 0)
        place = 1 - (positive or 0) if len(classes) == 2 else int(dataset.class_counts.argmax())
        weight, bias = (np.delete(each - each[place], place, axis=0) for each in (weight, bias))
        base, outcomes = classes[place], [*classes[:place], *classes[place + 1 :]]
    preparation = predictor.preparation
    slopes = (weight / preparation.scale).T  # inputs x equations
    intercepts = bias - weight @ preparation.shift - preparation.mean @ slopes
    terms: list[Amount | Indicator] = []
    for place, feature in enumerate(predictor.features):
        name, inputs = dataset.feature_names[feature], np.flatnonzero(preparation.source == place)
        present = slopes[inputs[preparation.level[inputs] == PRESENT]].sum(axis=0)
        if levels := dataset.categories.get(name):
            reference, own = _category(name, levels, preparation, inputs, slopes, present)
            intercepts, terms = intercepts + reference, terms + own
        else:
            terms += _number(name, name in dataset.logged, preparation, inputs, slopes)
            terms += [Indicator(name, -present)] * bool(present.any())
        intercepts = intercepts + present
    return Formula(dataset.label, dataset.kind, outcomes, base, intercepts, terms)


def _number(
    name: str, logged: bool, preparation: Preparation, inputs: np.ndarray, slopes: np.ndarray
) -> Iterator[Amount]:
    for each in inputs[preparation.level[inputs] == NUMERIC]:
        log, deviation = logged or bool(preparation.log[each]), float(preparation.scale[each])
        ends = preparation.mean[each] + np.array([-1, 1, 0]) * preparation.limit[each] * deviation
        low, high, fill = (
            np.sign(ends) * np.expm1(np.abs(ends).clip(0, _MOST_LOG)) if log else ends
        ).tolist()
        yield Amount(name, slopes[each], log, low, high, fill, deviation)


def _category(
    name: str,
    levels: list[str],
    preparation: Preparation,
    inputs: np.ndarray,
    slopes: np.ndarray,
    present: np.ndarray,
) -> tuple[np.ndarray, list[Indicator]]:
    """What the reference level adds to the intercepts, and the terms. It is the first of two, or the commonest."""
    inputs = inputs[preparation.level[inputs] >= 0]
    by_level, shares = np.zeros((len(levels), slopes.shape[1])), np.zeros(len(levels))
    by_level[preparation.level[inputs]] = slopes[inputs]
    shares[preparation.level[inputs]] = preparation.mean[inputs]
    place = int(shares.argmax()) if len(levels) > 2 else 0
    terms = [
        Indicator(name, by_level[code] - by_level[place], level, code == place)
        for code, level in enumerate(levels)
    ]
    return by_level[place], [*terms, Indicator(name, shares @ by_level - by_level[place] - present)]


def _exp(value: float) -> float:
    return float(np.exp(np.clip(value, -700, 700)))
