"""The one list of cutoff rules. The Cutoff page, the folds, the report and the contract tests read it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from fsdash.methods.table import Method
from fsdash.selection.selection import Evidence, Selection


@dataclass(frozen=True)
class Rule:
    id: str  # also its module's name in this package
    title: str  # this and the description may name its settings
    description: str  # completes "The number kept was ..."
    suits: Callable[[Method], bool] = lambda _: True
    needs_curve: bool = False
    needs_decoys: bool = False
    settings: tuple[str, ...] = ()  # the study's settings that it reads
    citation: str = ""
    version: int = 1

    def is_ready(self, evidence: Evidence) -> bool:
        return not (
            (self.needs_curve and evidence.curve is None) or (self.needs_decoys and evidence.decoys is None)
        )

    def worded(self, settings: Any) -> tuple[str, str]:
        """Its title and description, under a study's settings."""
        values = {name: getattr(settings, name) for name in self.settings}
        return self.title.format(**values), self.description.format(**values)

    def select(self, evidence: Evidence) -> Selection:
        return evidence.cut(import_module(f"fsdash.selection.{self.id}").choose(evidence), self.id)


# A method's default is the first that suits it.
RULES = {
    rule.id: rule
    for rule in (
        Rule(
            "subset", "The search's subset", "the size of the search's best subset", lambda m: m.picks_subset
        ),
        Rule(
            "one_error",
            "Within 1 SE",
            "the fewest that score within one standard error (SE) of the best k on validation rows, and any next "
            "features that each add significantly on the training rows",
            needs_curve=True,
            citation="Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees.",
        ),
        Rule(
            "knee", "Knee", "the point where the sorted scores bend from steep to flat", lambda m: m.additive
        ),
        Rule(
            "share",
            "{share:.0%} of total",
            "the fewest that hold {share:.0%} of the total score",
            lambda m: m.additive,
            settings=("share",),
        ),
        Rule(
            "fdr",
            "{fdr:.0%} false",
            "the most of which shuffled decoys suggest that at most {fdr:.0%} are unrelated to the label",
            lambda m: not m.picks_subset,
            needs_decoys=True,
            settings=("fdr",),
        ),
    )
}


def rules_for(method: Method, by_block: bool = False) -> list[Rule]:
    """A block's score gives only its place, so blocks are cut by the curve."""
    return [rule for rule in RULES.values() if rule.suits(method) and (rule.needs_curve or not by_block)]


def rule_for(method: Method, chosen: str | None, by_block: bool = False) -> Rule:
    """The chosen rule, unless it does not suit the method."""
    rules = rules_for(method, by_block)
    return next((rule for rule in rules if rule.id == chosen), rules[0])
