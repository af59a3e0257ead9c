"""The sequences of steps that one click or one command runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fsdash.methods.table import METHODS
from fsdash.progress import Progress
from fsdash.study import steps
from fsdash.study.steps import Step
from fsdash.study.study import Study

RIVAL = "pruning"  # drawn beside whichever method is in use
DEFAULT_VIEWS = ("top", "next", "last")


@dataclass(frozen=True)
class Task:
    step: str
    changes: dict[str, Any] = field(default_factory=dict)  # settings for this task alone

    @property
    def title(self) -> str:
        return steps.STEPS[self.step].title

    def key(self, study: Study) -> str:
        return study.variant(**self.changes).key_of(steps.STEPS[self.step])

    def is_done(self, study: Study) -> bool:
        return study.variant(**self.changes).has(steps.STEPS[self.step])

    def run(self, study: Study, progress: Progress) -> None:
        study.variant(**self.changes).run(steps.STEPS[self.step], progress)


def tasks(*chosen: Step[Any], **changes: Any) -> list[Task]:
    return [Task(step.id, changes) for step in chosen]


def _with_needs(study: Study, step: Step[Any]) -> list[Task]:
    return [task for needed in step.needs(study) for task in _with_needs(study, needed)] + tasks(step)


def methods_for(study: Study) -> list[str]:
    """Those that work on its kind of label."""
    return [method.id for method in METHODS.values() if study.dataset.kind in method.targets]


def has_rival(study: Study) -> bool:
    return study.settings.method != RIVAL and RIVAL in methods_for(study)


def for_method(method: str) -> list[Task]:
    return tasks(steps.RANKING, steps.CURVE, method=method)


def for_cutoff(study: Study) -> list[Task]:
    own = tasks(steps.BASELINE, steps.RANKING, steps.CURVE, steps.REFERENCE)
    # Cross-validation has ranked every fold by now, so stability costs nothing.
    free = tasks(steps.STABILITY) if study.split.folds else []
    return own + free + (for_method(RIVAL) if has_rival(study) else [])


def for_comparison(study: Study) -> list[Task]:
    return _with_needs(study, steps.COMPARISON)


def for_panel(study: Study) -> list[Task]:
    """What the Results page shows without reading a test row, and quickly."""
    return _with_needs(study, steps.PANEL) + (tasks(steps.STABILITY) if study.split.folds else [])


def for_results(study: Study) -> list[Task]:
    """The Results page's first screen. Without folds stability is slow, so it comes last."""
    return for_panel(study) + for_comparison(study) + tasks(steps.STABILITY)


def for_batches(study: Study) -> list[Task]:
    return [] if study.dataset.batches is None else _with_needs(study, steps.BATCHES)


def for_embedding(views: Sequence[str]) -> list[Task]:
    return tasks(*(steps.EMBEDDINGS[view] for view in views))


def for_export(study: Study) -> list[Task]:
    """All that the report and the exported model draw on."""
    shown = _with_needs(study, steps.CURVE) + tasks(steps.REFERENCE)
    return shown + for_results(study) + tasks(steps.HELD_OUT, steps.PREDICTOR) + for_batches(study)


def for_everything(study: Study) -> list[Task]:
    return for_cutoff(study) + for_comparison(study) + for_embedding(DEFAULT_VIEWS) + for_export(study)


def remaining(study: Study, plan: Sequence[Task]) -> list[Task]:
    distinct = [task for index, task in enumerate(plan) if task not in plan[:index]]
    return [task for task in distinct if not task.is_done(study)]
