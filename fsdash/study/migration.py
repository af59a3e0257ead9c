"""Format 1 to format 2, without training anything.

Each result is written again under its new name, beside the old file. study.json changes last, in one
rename, so a migration that fails or is interrupted leaves a whole format 1 study.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import MAIN, make_split, shortfall
from fsdash.errors import InputError
from fsdash.evaluation.pipeline import FitConfig
from fsdash.methods.ranking import Ranking
from fsdash.models.network import as_arrays
from fsdash.network.forward import count_weights
from fsdash.selection.selection import Evidence
from fsdash.study import steps
from fsdash.study.snapshot import Snapshot, Step
from fsdash.study.source import Loaded, digest, stamp
from fsdash.study.storage.record import FORMAT, RECORD_FILE, Record, update_record
from fsdash.study.storage.store import DAMAGE, EARLIER, read_tree, storage_errors
from fsdash.validation import validated

Tree = dict[str, Any]
OLD_RECORD_FILE = "study-format-1.json"
_LEAST_VALIDATION_GROUPS = 2  # with which format 1 still held rows out


def migrate(folder: Path, *, strict: bool = False) -> Record:
    """A damaged result is passed over, as it is anywhere in a study, unless `strict`."""
    return update_record(
        folder, lambda now: now if now.format == FORMAT else _Migration(folder, now, strict).run()
    )


@dataclass(frozen=True)
class _OldKeys:
    dataset: str
    settings: Tree

    def changed(self, **changes: Any) -> "_OldKeys":
        return replace(self, settings=self.settings | changes)

    def of(self, step: str, fold: str = MAIN) -> str:
        s, method = self.settings, self.settings["method"]
        split = digest(self.dataset, s["split"], s["seed"])
        baseline = digest(split, fold, s["device"], s["baseline"])
        parent = baseline if method in ("contribution", "magnitude") else [split, fold, s["device"]]
        ranking = digest(parent, method, s["methods"][method])
        order = digest(ranking, s["pinned"], s["banned"])
        curve = digest(order, s["small"])
        selection, view = digest(curve, s["k"]), step.removeprefix("embedding_")
        keys = {
            "baseline": baseline,
            "ranking": ranking,
            "stability": order,
            "curve": curve,
            "nested": curve,
            "model": selection,
            "control": selection,
            "reference": digest(baseline, s["small"], s["pinned"], s["banned"]),
            "comparison": digest(selection, baseline),
            "recipe": digest(self.dataset, s["recipe"], s["seed"], s["device"]),
        }
        picture = digest(split if view == "all" else selection, view, s["embedding"], s["embedded_classes"])
        return f"{step}-{keys.get(step, picture)}"


class _Migration:
    def __init__(self, folder: Path, record: Record, strict: bool) -> None:
        self.frozen = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
        self.sent, self.strict = json.loads((folder / RECORD_FILE).read_bytes()), strict
        self.study = Snapshot(folder, replace(record, format=FORMAT))
        self.store, self.stored = self.study.store, set(self.study.store.names())

    def run(self) -> Record:
        loaded = self._old(f"load-{self.study.source.key}")
        self._renew_source_key()
        self._follow_new_defaults()
        if loaded is not None:
            dataset = loaded["dataset"] and self.store.read_dataset(loaded["dataset"])
            content = dataset.hash[:24] if dataset else None
            self._write(self.study.key_of(steps.LOAD), validated(Loaded, loaded | {"content": content}))
            if dataset:
                with suppress(InputError):  # rows that cannot be split have no results
                    self._keep_split(dataset)
                    self._convert_all(_OldKeys(loaded["dataset"], self.sent["settings"]))
        with storage_errors(self.study.folder / OLD_RECORD_FILE):
            shutil.copyfile(self.study.folder / RECORD_FILE, self.study.folder / OLD_RECORD_FILE)
        return self.study.record

    def _old(self, name: str) -> Tree | None:
        with suppress(*() if self.strict else DAMAGE):
            return read_tree(self.store.result_path(name)) if name in self.stored else None
        return None

    def _write(self, key: str, result: Any) -> None:
        self.store.write(f"{key}-{EARLIER}", result)

    def _renew_source_key(self) -> None:
        """Where the file is unchanged, so that `fsdash run --out` knows it as the same source."""
        source = self.study.source
        with suppress(InputError):
            stamps = [
                stamp(each)
                for each in (source.path, source.options.get("labels"), source.options.get("test"))
            ]
            if source.key == digest(source.path, stamps, source.options, source.extraction_key):
                self.study.record = replace(self.study.record, source=source.renewed())

    def _follow_new_defaults(self) -> None:
        """Format 1 wrote every default down. The baseline's that the user left alone become today's."""
        old, today = self.frozen["defaults"]["baseline"], type(self.study.settings.baseline)().to_dict()
        untouched = {
            name: today[name]
            for name, value in old.items()
            if self.sent["settings"]["baseline"][name] == value
        }
        self.study = self.study.variant(baseline=untouched)

    def _keep_split(self, dataset: Dataset) -> None:
        settings = self.study.settings
        if settings.split.scheme == "auto" and self.study.split.folds:
            with suppress(InputError):
                held = make_split(dataset, replace(settings.split, scheme="holdout"), settings.seed)
                if not shortfall(dataset, held.train, held.validation, _LEAST_VALIDATION_GROUPS):
                    self.study = self.study.variant(split={"scheme": "holdout"})

    def _convert_all(self, keys: _OldKeys) -> None:
        for old, new in self._variants(keys):
            for step in steps.STEPS.values():
                if step is not steps.LOAD and old.of(step.id) in self.stored:
                    for fold in [None, *(each.name for each in new.split.folds if step is steps.RANKING)]:
                        self._convert(old, new, step, fold)

    def _variants(self, keys: _OldKeys) -> Iterator[tuple[_OldKeys, Snapshot]]:
        """The present settings first, then those that a click leads back to."""
        study, results = (
            self.study,
            (self._old(name) or {} for name in self.stored if name.startswith("comparison-")),
        )
        ks = dict.fromkeys([study.settings.k, None, *(result.get("k") for result in results)])
        for method in dict.fromkeys([study.settings.method, *self.frozen["defaults"]["methods"]]):
            if keys.changed(method=method).of("ranking") in self.stored or method == study.settings.method:
                for k in ks:
                    for embedding in ("tsne", "pca", "umap"):
                        changes = {"method": method, "k": k, "embedding": embedding}
                        yield keys.changed(**changes), study.variant(**changes)
        for name, printed in self.frozen["recipes"].items():
            kept = {"seed": keys.settings["seed"], "device": keys.settings["device"], "recipe": name}
            yield (
                keys.changed(**self.frozen["defaults"] | printed | kept),
                study.variant(recipe=name).as_printed(),
            )

    def _convert(self, old: _OldKeys, new: Snapshot, step: Step[Any], fold: str | None) -> None:
        key = new.key_of(step, fold)
        with suppress(*() if self.strict else DAMAGE):
            if not self.store.names_under(key) and (tree := self._old(old.of(step.id, fold or MAIN))):
                self._write(key, validated(step.kind, self._as_format_2(step, tree, old, new)))

    def _as_format_2(self, step: Step[Any], tree: Tree, old: _OldKeys, new: Snapshot) -> Tree:
        if step is steps.BASELINE:
            return tree | {"penalty": old.settings["baseline"]["penalty"]}
        if step is steps.RANKING:
            return _ranking(tree, new.config)
        if step is steps.CONTROL:
            return tree | {"measure": "balanced_accuracy"}
        if step is steps.COMPARISON:
            device = (self._old(old.of("baseline")) or {}).get("device", "unknown")
            return _comparison(tree, new.dataset.n_features) | {"device": device}
        if step is steps.PREDICTOR:
            count = len(tree["preparation"]["source"])
            tree["preparation"] |= {"log": np.zeros(count, dtype=bool), "shift": np.zeros(count)}
            layers, activation = tree.pop("layers"), tree.pop("activation")
            cost = {"weights": count_weights(layers), "seconds_an_epoch": 0}
            return tree | {"model": {"model": "network", "arrays": as_arrays(layers, activation), **cost}}
        return tree


def _ranking(tree: Tree, config: FitConfig) -> Tree:
    """Banned features were ranked and then passed over, and pins took the places of a subset's last members."""
    ranked = Ranking(
        tree["scores"], usable=tree["usable"] & ~np.isin(np.arange(len(tree["usable"])), config.banned)
    )
    if size := tree["subset_size"]:
        members = np.setdiff1d(Evidence(ranked, config.pinned).cut(size).features, config.pinned)
        size = int(np.argsort(ranked.order)[members].max(initial=0)) + 1
    return tree | {"usable": ranked.usable, "subset_size": size}


def _comparison(tree: Tree, n_features: int) -> Tree:
    by_fold, nested_ks = tree.pop("k_by_fold"), tree.pop("nested_ks")

    def arm(name: str, old: Tree) -> Tree:
        ks = nested_ks if by_fold or name == "nested" else [old["inputs"] if name == "pca" else tree["k"]]
        scores = {
            part: {measure: None if None in ends else ends for measure, ends in old[part].items()}
            for part in ("measures", "difference")
        }
        return scores | {
            "ks": [n_features] if name == "all" else ks,
            "details": {part: old.get(part) for part in ("confusion", "clip_confusion", "curves")},
            **{cost: old[cost] for cost in ("weights", "seconds_an_epoch")},
        }

    groups = tree.pop("units")
    return tree | {"groups": groups, "arms": {name: arm(name, old) for name, old in tree["arms"].items()}}
