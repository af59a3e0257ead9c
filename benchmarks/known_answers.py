"""Generated tables whose useful columns are known: `TUNING[name](seed)` and `HELD_OUT[name](seed)`.

No default may be chosen by looking at `HELD_OUT`. A name starts with the table's family, and ends with its shape.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from fsdash.data.dataset import Dataset


@dataclass(frozen=True)
class Known:
    X: np.ndarray
    y: np.ndarray
    signals: list[list[int]]  # for each, the columns that carry it: any one of them will do
    kind: str = "classes"
    categorical: Sequence[int] = ()

    @property
    def useful(self) -> list[int]:
        return sorted(column for signal in self.signals for column in signal)

    def recall(self, order: Sequence[int] | np.ndarray) -> float:
        """The share of the t signals that the first t columns carry."""
        top = set(order[: len(self.signals)])
        return float(np.mean([not top.isdisjoint(signal) for signal in self.signals]))

    def reordered(self, columns: np.ndarray) -> "Known":
        place = np.argsort(columns)
        signals = [place[signal].tolist() for signal in self.signals]
        categorical = place[list(self.categorical)].tolist()
        return replace(self, X=self.X[:, columns], signals=signals, categorical=categorical)

    def dataset(self) -> Dataset:
        names = [f"x{column}" for column in range(self.X.shape[1])]
        classes = [f"class {c}" for c in range(self.y.max() + 1)] if self.kind == "classes" else []
        levels = {names[i]: [f"{v:02}" for v in range(int(self.X[:, i].max()) + 1)] for i in self.categorical}
        return Dataset(self.X, self.y, names, classes, categories=levels, kind=self.kind)


def _first(count: int) -> list[list[int]]:
    return [[column] for column in range(count)]


# Columns that depend on the class


def shift(random: Generator, X: np.ndarray, t: int, d: float, share: float = 0.5, flip: float = 0) -> Known:
    y = (random.permutation(len(X)) < share * len(X)).astype(int)
    X[:, :t] += d * y[:, None]
    return Known(X, y ^ (random.random(len(y)) < flip), _first(t))


def multi(random: Generator, X: np.ndarray, t: int, d: float, classes: int = 4) -> Known:
    y = random.permutation(len(X)) % classes
    X[:, :t] += random.normal(0, d, (classes, t))[y]
    return Known(X, y, _first(t))


def copies(random: Generator, X: np.ndarray, t: int, d: float, each: int) -> Known:
    """Every useful column has near-copies, and so have as many useless ones."""
    known = shift(random, X, t, d)
    X[:, 2 * t : 2 * t * each] = np.tile(X[:, : 2 * t], each - 1) + 0.15 * X[:, 2 * t : 2 * t * each]
    return replace(known, signals=[list(range(i, 2 * t * each, 2 * t)) for i in range(t)])


def spread(random: Generator, X: np.ndarray) -> Known:
    """Two columns shift with the class, and two only vary more."""
    known = shift(random, X, 2, 0.7)
    X[:, 2:4] *= 1 + known.y[:, None]
    return replace(known, signals=_first(4))


def skewed(random: Generator, X: np.ndarray, t: int, d: float) -> Known:
    return replace(shift(random, X, t, d), X=np.exp(X))


def counts(random: Generator, X: np.ndarray, t: int) -> Known:
    known = shift(random, X, t, 1.2)
    return replace(known, X=random.poisson(0.4 * np.exp(0.8 * X)).astype(float))


# Labels that depend on the columns

# Each gives the signal, from the first t columns.
_EFFECTS: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray]]] = {
    "linear": (5, lambda x: np.array([1, -1, 0.8, -0.8, 0.6]) @ x),
    "ten": (10, lambda x: np.resize([0.6, -0.6], 10) @ x),
    "xor": (4, lambda x: x[0] * x[1] + x[2] * x[3]),
    "mixed": (5, lambda x: x[0] + 0.7 * x[1] + 1.3 * x[2] * x[3] + 0.8 * (x[4] ** 2 - 1)),
    "dominant": (5, lambda x: 8 * x[0] + 4 * x[1] ** 2 + x[2] + 2 * abs(x[3]) + 0.7 * x[0] * x[4]),
    "triple": (3, lambda x: x[0] * x[1] * x[2]),
    "ring": (3, lambda x: (x**2).sum(axis=0) - 2.4),
    "rules": (4, lambda x: 3.0 * (((x[0] > 0) & (x[1] > -0.3)) | ((x[2] > 0.4) & (x[3] < 0.3))) - 1.5),
    "curves": (
        4,
        lambda x: 1.4 * np.sin(2 * x[0]) + 1.5 * (abs(x[1]) - 0.8) + np.tanh(2 * x[2]) + 0.7 * x[3],
    ),
    "gated": (4, lambda x: 1.5 * np.where(x[0] > 0, x[1], x[2]) + 0.7 * x[3]),
}


def _labelled(random: Generator, X: np.ndarray, signal: np.ndarray, t: int, noise: float, kind: str) -> Known:
    if kind == "survival":
        time = random.exponential(np.exp(-signal / noise))
        end = random.exponential(3 * np.median(time), len(X))
        return Known(X, np.column_stack([np.minimum(time, end), time <= end]), _first(t), kind)
    value = signal + noise * random.normal(size=len(X))
    if kind == "skewed":
        return Known(X, np.exp(value / value.std()), _first(t), "number")
    return Known(X, value if kind == "number" else (value > 0).astype(int), _first(t), kind)


def effect(
    random: Generator, X: np.ndarray, name: str, noise: float, kind: str = "classes", shared: float = 0
) -> Known:
    """Columns fall into ten blocks, within which they have the correlation `shared`."""
    if shared:
        blocks = random.normal(size=(len(X), 10))[:, np.arange(X.shape[1]) % 10]
        X = (1 - shared) ** 0.5 * X + shared**0.5 * blocks
    t, signal = _EFFECTS[name]
    return _labelled(random, X, signal(X[:, :t].T), t, noise, kind)


def categories(random: Generator, X: np.ndarray, noise: float, kind: str = "classes") -> Known:
    """Two useful numbers, two useful categories, and useless categories of up to 40 levels."""
    signal, sizes = 0.8 * (X[:, 0] - X[:, 1]), (3, 8, 2, 4, 6, 12, 25, 40)
    for column, size in enumerate(sizes, 2):
        X[:, column] = codes = random.permutation(len(X)) % size
        signal += (column < 4) * random.permutation(np.linspace(-1.2, 1.2, size))[codes]
    return replace(_labelled(random, X, signal, 4, noise, kind), categorical=range(2, 2 + len(sizes)))


def suppressor(random: Generator, X: np.ndarray, kind: str = "classes") -> Known:
    """The second column says nothing alone, but removes the first one's error."""
    signal = X[:, 0] + 0.7 * X[:, 2]
    X[:, 0] += X[:, 1]
    return _labelled(random, X, signal, 3, 0.7, kind)


def genotypes(random: Generator, X: np.ndarray) -> Known:
    X = random.binomial(2, 0.35, X.shape).astype(float)
    signal = X[:, 0] - X[:, 1] + 2 * ((X[:, 2] > 0) ^ (X[:, 3] > 0)) - 1
    return _labelled(random, X, signal, 4, 1.2, "classes")


def _generated(rows: int, columns: int, make: Callable[..., Known], arguments: list, seed: int) -> Known:
    random = np.random.default_rng([seed, rows, columns])
    known = make(random, random.normal(size=(rows, columns)), *arguments)
    return known.reordered(random.permutation(columns))


def _tables(*rows: tuple) -> dict[str, Callable[[int], Known]]:
    return {f"{name} {n}x{p}": partial(_generated, n, p, make, rest) for name, n, p, make, *rest in rows}


TUNING = _tables(
    ("shift", 60, 20, shift, 2, 1.3),
    ("shift", 150, 30, shift, 2, 1.0),
    ("shift", 150, 200, shift, 5, 0.9),
    ("shift", 300, 50, shift, 5, 0.6),
    ("shift", 1_000, 100, shift, 5, 0.35),
    ("shift", 100, 2_000, shift, 5, 1.3),
    ("multi", 300, 100, multi, 6, 0.5),
    ("xor", 1_000, 50, effect, "xor", 0.5),
    ("xor", 400, 20, effect, "xor", 0.5),
    ("mixed", 600, 100, effect, "mixed", 0.7),
    ("mixed", 300, 30, effect, "mixed", 0.7),
    ("shift", 50, 100, shift, 3, 1.5),
    ("shift", 20_000, 60, shift, 8, 0.1),
    ("correlated", 400, 60, effect, "linear", 1.0, "classes", 0.7),
    ("copies", 400, 80, copies, 4, 0.8, 5),
    ("categories", 500, 30, categories, 1.0),
    ("imbalance", 1_500, 60, shift, 5, 0.7, 0.04),
    ("label noise", 500, 60, shift, 5, 1.0, 0.5, 0.2),
    ("triple", 12_000, 12, effect, "triple", 0),
    ("number linear", 120, 300, effect, "linear", 1.0, "number"),
    ("number mixed", 400, 60, effect, "mixed", 1.0, "number"),
    ("number skewed", 300, 60, effect, "linear", 1.5, "skewed", 0.5),
    ("number dominant", 1_000, 40, effect, "dominant", 0.5, "number"),
    ("number categories", 300, 30, categories, 1.5, "number"),
    ("survival linear", 200, 300, effect, "linear", 1.3, "survival"),
    ("survival mixed", 800, 40, effect, "mixed", 1.5, "survival"),
)
HELD_OUT = _tables(
    ("shift", 80, 500, shift, 4, 1.3),
    ("shift", 200, 20_000, shift, 6, 1.0),
    ("multi", 600, 150, multi, 8, 0.5, 10),
    ("spread", 500, 60, spread),
    ("skewed", 250, 80, skewed, 5, 0.8),
    ("counts", 600, 400, counts, 8),
    ("ring", 400, 80, effect, "ring", 0.7),
    ("rules", 500, 120, effect, "rules", 1.0),
    ("curves", 700, 50, effect, "curves", 0.8, "classes", 0.4),
    ("gated", 3_000, 300, effect, "gated", 1.0),
    ("correlated", 1_000, 200, effect, "ten", 1.0, "classes", 0.5),
    ("suppressor", 300, 60, suppressor),
    ("genotypes", 1_200, 100, genotypes),
    ("copies", 150, 120, copies, 3, 1.2, 8),
    ("categories", 5_000, 40, categories, 4.0),
    ("imbalance", 300, 40, shift, 3, 1.3, 0.1, 0.02),
    ("number curves", 300, 100, effect, "curves", 1.0, "number"),
    ("number xor", 1_000, 80, effect, "xor", 1.0, "skewed"),
    ("number correlated", 250, 500, effect, "ten", 1.0, "number", 0.4),
    ("survival correlated", 400, 100, effect, "ten", 1.0, "survival", 0.4),
    ("survival gated", 600, 50, effect, "gated", 1.3, "survival"),
    ("survival categories", 500, 30, categories, 1.3, "survival"),
)
