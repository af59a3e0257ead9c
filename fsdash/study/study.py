"""One data set, its settings and its results: the only way a page or a command runs a step."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsdash.data.dataset import Dataset
from fsdash.data.samples import PREFIX as SAMPLE_PREFIX
from fsdash.errors import InputError
from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.embedding import Embedding
from fsdash.evaluation.finding import finding
from fsdash.evaluation.formula import Formula, formula_of
from fsdash.ingest.options import LoadOptions
from fsdash.methods.ranking import Ranking
from fsdash.network.baseline import Baseline
from fsdash.progress import Progress
from fsdash.selection.curve import Curve
from fsdash.selection.selection import Evidence, Selection
from fsdash.study import results, steps, upkeep
from fsdash.study.library import Library
from fsdash.study.loading import stored_keys
from fsdash.study.migration import migrate
from fsdash.study.settings import StudySettings
from fsdash.study.snapshot import Result, Snapshot, Step
from fsdash.study.source import Loaded, Source, digest
from fsdash.study.storage.record import FORMAT, RECORD_FILE, Record, read_record, update_record, write_record

if TYPE_CHECKING:
    import pandas as pd


class Study(Snapshot):
    """Its properties only read what is stored. Its methods run what they need."""

    @classmethod
    def create(
        cls,
        source: str | Path | Dataset | Source,
        folder: str | Path | None = None,
        *,
        name: str | None = None,
        **options: Any,
    ) -> "Study":
        """Start a study in `folder`, or among the dashboard's own. `options` are those of `load_dataset`."""
        folder = Library().new_folder() if folder is None else Path(folder).expanduser().resolve()
        if (folder / RECORD_FILE).exists():
            raise InputError(f"{folder} already holds a study. Open it, or choose another folder.")
        dataset = source if isinstance(source, Dataset) else None
        origin = _as_source(source, options)
        name = name or (
            dataset.name if dataset else Path((origin.path or "").removeprefix(SAMPLE_PREFIX)).name
        )
        study = cls(
            folder, Record(name, datetime.now(UTC).isoformat(timespec="seconds"), origin, StudySettings())
        )
        study.store.create()
        if dataset:
            study.store.write(
                study.name_of(steps.LOAD), Loaded(*stored_keys(dataset, study.store), None, {}, None)
            )
        write_record(folder, study.record)
        return study

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        folder = Path(folder).expanduser().resolve()
        record = read_record(folder)
        return cls(folder, record if record.format == FORMAT else migrate(folder))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def evidence(self) -> Evidence | None:
        return steps.evidence(self)

    @property
    def selection(self) -> Selection | None:
        return steps.selection(self)

    # Changing a study

    def configure(self, **changes: Any) -> "Study":
        """Change and save settings, such as `k=30` or `baseline={"layers": 2}`."""
        self.record = update_record(
            self.folder, lambda now: replace(now, settings=now.settings.changed(changes))
        )
        return self

    def rename(self, name: str) -> None:
        self.record = update_record(self.folder, lambda now: replace(now, name=name.strip() or now.name))

    def change_source(self, source: Source) -> None:
        self.record = update_record(self.folder, lambda now: replace(now, source=source))

    def change_options(self, **changes: Any) -> None:
        """Read the same file another way. The next `load` does the reading."""
        self.record = update_record(
            self.folder, lambda now: replace(now, source=now.source.renewed(**changes))
        )

    def recompute(self) -> None:
        """Set aside the results of an earlier release, so that their steps run again when asked for."""
        upkeep.set_aside_earlier(self)
        self._datasets.clear()

    def delete(self) -> None:
        self.store.delete()

    # Results

    def run(self, step: Step[Result], progress: Progress | None = None) -> Result:
        result = super().run(step, progress)
        # A paper's selection is not one that the user tried.
        if isinstance(result, Comparison) and not self.settings.recipe:
            self._count_test(digest(sorted(result.selected)))
        return result

    def _count_test(self, key: str) -> None:
        if key not in self.record.tested:
            saved = update_record(self.folder, lambda now: replace(now, tested=sorted({*now.tested, key})))
            self.record = replace(self.record, tested=saved.tested)

    def train(self, progress: Progress | None = None) -> Baseline:
        return self.run(steps.BASELINE, progress)

    def rank(self, progress: Progress | None = None) -> Ranking:
        return self.run(steps.RANKING, progress)

    def sweep(self, progress: Progress | None = None) -> Curve:
        return self.run(steps.CURVE, progress)

    def choose(self, progress: Progress | None = None) -> Selection:
        self.load()
        for step in steps.for_selection(self):
            self.run(step, progress)
        return steps.chosen(self)

    def select(self, progress: Progress | None = None) -> list[str]:
        """The kept features' names, best first."""
        return [self.dataset.feature_names[feature] for feature in self.choose(progress).features]

    def compare(self, progress: Progress | None = None) -> Comparison:
        return self.run(steps.COMPARISON, progress)

    def embed(self, view: str = "top", progress: Progress | None = None) -> Embedding:
        if view not in steps.EMBEDDINGS:
            raise InputError(f"The view must be one of: {', '.join(steps.EMBEDDINGS)}.")
        return self.run(steps.EMBEDDINGS[view], progress)

    def finding(self) -> str:
        return finding(self.compare(), self.dataset.target, self.result(steps.CONTROL))

    def panel(self, progress: Progress | None = None) -> "pd.DataFrame":
        """A row for each kept feature: its effect, its worth, how often the folds chose it, and its substitutes."""
        import pandas as pd

        self.run(steps.PANEL, progress)
        self.run(steps.STABILITY, progress)
        return pd.DataFrame(results.kept_features(self), columns=results.KeptFeature._fields)

    def formula(self, progress: Progress | None = None) -> Formula:
        """The linear model in the file's own units. Print it, or take its `table()`."""
        if self.settings.model != "linear":
            raise InputError('Only the linear model has a formula. Choose it with configure(model="linear").')
        predictor = self.run(steps.PREDICTOR, progress)
        return formula_of(predictor, self.dataset, results.positive_of(self))

    def held_out_predictions(self, progress: Progress | None = None) -> "pd.DataFrame":
        """Of the validation rows, or of each fold's own rows once a repeat. No row of a test part is among them."""
        import pandas as pd

        self.run(steps.HELD_OUT, progress)
        return pd.DataFrame(results.held_out_columns(self))


def _as_source(source: str | Path | Dataset | Source, options: dict[str, Any]) -> Source:
    if isinstance(source, str | Path):
        return Source.of(source, LoadOptions.from_dict(options))
    if options:
        raise InputError("Reading options apply to a file. Pass them to load_dataset instead.")
    return source if isinstance(source, Source) else Source(None, digest(source.hash))
