"""The one list of cutoff rules. The Cutoff page, the folds, the report and the contract tests read it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from fsdash.methods.table import Method
from fsdash.selection.selection import Evidence, Selection


@dataclass(frozen=True)
class Rule:
    id: str  # also its module's name in this package
    title: str  # this and the description may name {share}
    description: str  # completes "The number kept was ..."
    suits: Callable[[Method], bool] = lambda _: True
    needs_curve: bool = False
    settings: tuple[str, ...] = ()  # the study's settings that it reads
    citation: str = ""
    version: int = 1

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
            "the smallest whose validation score lay within one standard error of the best",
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
    )
}


def rules_for(method: Method) -> list[Rule]:
    return [rule for rule in RULES.values() if rule.suits(method)]


def rule_for(method: Method, chosen: str | None) -> Rule:
    """The chosen rule, unless it does not suit the method."""
    return next((rule for rule in rules_for(method) if rule.id == chosen), rules_for(method)[0])
