"""Each fold's baseline and ranking, stored like the main fold's."""

from fsdash.data.split import Fold
from fsdash.evaluation.folds import Known
from fsdash.evaluation.pipeline import Model
from fsdash.methods.ranking import Ranking
from fsdash.study import steps
from fsdash.study.keys import Keys
from fsdash.study.storage.store import Store


class FoldCache:
    def __init__(self, store: Store, keys: Keys) -> None:
        self._store, self._keys = store, keys

    def _names(self, fold: Fold) -> tuple[str, str]:
        return (
            f"{steps.BASELINE.id}-{self._keys.baseline(fold.name)}",
            f"{steps.RANKING.id}-{self._keys.ranking(fold.name)}",
        )

    def recall(self, fold: Fold) -> Known:
        baseline, ranking = self._names(fold)
        return self._store.read(baseline, Model), self._store.read(ranking, Ranking)

    def remember(self, fold: Fold, known: Known) -> None:
        for name, result in zip(self._names(fold), known, strict=True):
            if result is not None:
                self._store.write(name, result)
