"""A time to an event, which some rows have not reached. `y` is rows x (time, event), and the output a log risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fsdash.errors import InputError
from fsdash.targets.scoring import RESAMPLES, Measure, Scorer
from fsdash.targets.target import RAMP_STEPS, Target, quantile_bins, ramp_of
from fsdash.validation import are_indices, are_numbers

if TYPE_CHECKING:
    from torch import Tensor

RISK_GROUPS = ("Low risk", "Middle risk", "High risk")
_LEAST_EVENTS = 3
_GREY = 9  # the style of censored rows


@dataclass(frozen=True, eq=False)
class SurvivalDetails:
    """The held-out rows of one round of the folds, in thirds by predicted risk."""

    y: np.ndarray
    risk_group: np.ndarray  # indices into RISK_GROUPS

    @classmethod
    def of(
        cls, y: np.ndarray, risk: np.ndarray, repeat: np.ndarray, clips: np.ndarray | None
    ) -> "SurvivalDetails":
        risk = risk[repeat == 0, 0]
        return cls(y[repeat == 0], np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk))

    def groups(self) -> dict[str, np.ndarray]:
        return {RISK_GROUPS[group]: self.y[self.risk_group == group] for group in np.unique(self.risk_group)}

    def fits(self, n_outputs: int) -> bool:
        return are_indices(self.risk_group, len(RISK_GROUPS)) and are_numbers(
            self.y, max(1, len(self.risk_group)), 2
        )


class Survival(Target):
    id = "survival"
    effect_name = "Hazard ratio per SD"
    loss_name = "Cox partial likelihood with Breslow's ties"
    measures: ClassVar = {
        "concordance": Measure(
            "concordance",
            "how often the row with the higher predicted risk has its event first; 0.5 is chance",
            ".3f",
        )
    }
    training_measure = signal_measure = "concordance"
    details_type = SurvivalDetails

    def checked(self, y: np.ndarray, label: str) -> np.ndarray:
        y = np.asarray(y, dtype=np.float64)
        if not len(y) or not are_numbers(y, len(y), 2) or not np.isin(y[:, 1], (0, 1)).all():
            raise InputError(f"Survival needs a time in {label!r} and an event of yes or no, in every row.")
        if (negative := int((y[:, 0] < 0).sum())) > 0:
            raise InputError(
                f"The time {label!r} is negative in {negative:,} of the rows. Correct them, or choose another column."
            )
        if (events := int(y[:, 1].sum())) < _LEAST_EVENTS:
            raise InputError(
                f"The time {label!r} has {events or 'no'} event{'s' * (events != 1)}, and at least {_LEAST_EVENTS} are "
                "needed. Check the event column and which of its values means that the event happened."
            )
        if np.ptp(y[:, 0]) == 0:
            raise InputError(
                f"The time {label!r} is the same in every row. Use the event column as a label of classes."
            )
        return y

    def strata(self, y: np.ndarray) -> np.ndarray:
        strata, events = np.zeros(len(y), dtype=np.int64), y[:, 1] == 1
        strata[events] = quantile_bins(y[events, 0], 3) + ((~events).sum() >= _LEAST_EVENTS)
        return strata

    def chance(self, y: np.ndarray) -> float:
        return 0.5

    def description(self, y: np.ndarray) -> str:
        return f"a survival time, with {int(y[:, 1].sum()):,} events and {int((1 - y[:, 1]).sum()):,} censored rows"

    def legend(self, y: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
        """The sooner the event, the higher on the ramp."""
        styles, names, events = np.full(len(y), _GREY), {}, y[:, 1] == 1
        if events.any():
            steps, ranges = ramp_of(y[events, 0], 3)
            styles[events] = -1 - RAMP_STEPS - steps
            names = {-1 - RAMP_STEPS - step: f"Event at {name}" for step, name in ranges.items()}
        return styles, names | ({} if events.all() else {_GREY: "Censored"})

    def reference(self, y: np.ndarray, outputs: np.ndarray) -> dict[str, np.ndarray]:
        times, hazard = cumulative_hazard(y, outputs[:, 0])
        return {"times": times, "cumulative_hazard": hazard, "median_time": np.median(y[:, :1], axis=0)}

    def predictions(
        self, outputs: np.ndarray, reference: Mapping[str, Any], at: float | None
    ) -> dict[str, np.ndarray]:
        times, at = reference["times"], float(reference["median_time"][0]) if at is None else at
        if not 0 <= at <= times[-1]:
            raise InputError(
                f"Survival can be predicted from time 0 to {times[-1]:,.6g}, the last that was observed."
            )
        hazard, risk = (
            np.append(0, reference["cumulative_hazard"])[times.searchsorted(at, "right")],
            np.exp(outputs[:, 0]),
        )
        return {"relative risk": risk, f"survival at {at:.6g}": np.exp(-hazard * risk)}

    def effect(self, x: np.ndarray, y: np.ndarray) -> tuple[str, float]:
        from scipy.optimize import minimize_scalar

        slope = minimize_scalar(
            lambda b: self.losses(y, b * x[:, None]).sum(), bounds=(-5, 5), method="bounded"
        ).x
        return f"{'higher' if slope >= 0 else 'lower'} risk", float(np.exp(slope))

    def encoded(self, y: np.ndarray) -> np.ndarray:
        return np.column_stack([np.unique(y[:, 0], return_inverse=True)[1], y[:, 1]]).astype(np.float32)

    def gradient(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """Cox's partial likelihood within the batch, with Breslow's handling of ties."""
        import torch

        time, order = encoded[:, 0].sort()
        event, log_risk = encoded[:, 1][order], outputs[:, order, 0]
        risk = (log_risk - log_risk.amax(dim=1, keepdim=True)).exp_()
        at_risk = risk.flip(1).cumsum(1).flip(1)[:, torch.searchsorted(time, time)].clamp_min_(1e-30)
        hazard = (event / at_risk).cumsum(1)[:, torch.searchsorted(time, time, right=True) - 1]
        # The loss ignores a shift of all risks. Holding their mean at zero lets folds be pooled.
        gradient = risk * hazard - event + 0.1 * log_risk.mean(dim=1, keepdim=True)
        return torch.empty_like(gradient).index_copy_(1, order, gradient)[:, :, None]

    def losses(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Their sum is that of the partial likelihood, shifted so that equal risks give the share of events."""
        log_risk = outputs[:, 0] - np.float64(outputs.max())
        times, _, at_risk = risk_sets(y, np.exp(log_risk))
        mean_risk = (at_risk / risk_sets(y, np.ones(len(y)))[2])[times.searchsorted(y[:, 0])]
        return expected_events(y, log_risk) - y[:, 1] * (log_risk - np.log(mean_risk))

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Martingale residuals."""
        return (y[:, 1] - expected_events(y, np.zeros(len(y)))).astype(np.float32)[:, None]

    def scorer(
        self, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES
    ) -> Scorer:
        return _SurvivalScorer(y, groups, rows, resamples)


class _SurvivalScorer(Scorer):
    measures = Survival.measures

    def score(self, measure: str, outputs: np.ndarray) -> np.ndarray:
        """Harrell's. Resamples move it by each row's influence, which spares counting all pairs again."""
        agreeing, pairs = _pairs_by_row(self.y, outputs[:, 0])
        if not pairs.any():
            return self.mean(np.full(len(pairs), np.nan))
        concordance = agreeing.sum() / pairs.sum()
        return concordance + 2 * self.mean(agreeing - concordance * pairs) / pairs.mean()

    def lead_over_chance(self, outputs: np.ndarray) -> tuple[np.ndarray, float]:
        events = max(self.independent_labels()[:, 1].sum(), 1)
        return self.score("concordance", outputs) - 0.5, (12 * events) ** -0.5


def risk_sets(y: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct time, the events at it, and the total risk of the rows that reach it."""
    times, place = np.unique(y[:, 0], return_inverse=True)
    return times, np.bincount(place, y[:, 1]), np.cumsum(np.bincount(place, risk)[::-1])[::-1]


def cumulative_hazard(y: np.ndarray, log_risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Breslow's estimate at each distinct time, for a row whose log risk is zero."""
    times, events, at_risk = risk_sets(y, np.exp(log_risk, dtype=np.float64))
    return times, np.cumsum(events / at_risk)


def kaplan_meier(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    times, events, at_risk = risk_sets(y, np.ones(len(y)))
    return times, np.cumprod(1 - events / at_risk)


def expected_events(y: np.ndarray, log_risk: np.ndarray) -> np.ndarray:
    times, hazard = cumulative_hazard(y, log_risk)
    return hazard[times.searchsorted(y[:, 0])] * np.exp(log_risk, dtype=np.float64)


def _pairs_by_row(y: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the comparable pairs that each row is in: how many its risk orders correctly, and how many there are."""
    event, everyone = y[:, 1], np.ones(len(y))
    # A row that is censored at the time of an event is taken to outlast it.
    time = np.unique(2 * np.unique(y[:, 0], return_inverse=True)[1] + 1 - event, return_inverse=True)[1]
    rank = np.unique(risk, return_inverse=True)[1]
    as_first = _below_both(time.max() - time, rank, everyone)
    as_second = _below_both(time, rank.max() - rank, event)
    return event * as_first[0] + as_second[0], event * as_first[1] + as_second[1]


def _below_both(first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the weight of those with a lower `first` and a lower `second` (half where that ties), and of
    all with a lower `first`. Two values differ first at one bit, so a pass for each bit finds every pair once.
    """
    both, width = np.zeros(len(first)), int(second.max()) + 1
    for bit in range(int(first.max()).bit_length()):
        upper, start = (first >> bit) & 1 == 1, (first >> (bit + 1)) * width
        order = np.argsort(keys := (start + second)[~upper])
        keys, running = keys[order], np.append(0, np.cumsum(weight[~upper][order]))
        own = (start + second)[upper]
        ends = running[keys.searchsorted(own, "left")] + running[keys.searchsorted(own, "right")]
        both[upper] += ends / 2 - running[keys.searchsorted(start[upper])]
    return both, np.append(0, np.cumsum(np.bincount(first, weight)))[first]
