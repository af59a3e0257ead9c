"""The report: one HTML file with no script, which asks the network for nothing."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fsdash.data.samples import PREFIX as SAMPLE_PREFIX
from fsdash.evaluation.finding import has_signal
from fsdash.ingest.options import cautions_and_remarks
from fsdash.methods.table import METHODS
from fsdash.papers.recipes import RECIPES
from fsdash.report import explanations, figures, panel, replay, tables
from fsdash.report.drawing import inline_svg
from fsdash.report.methods_text import MethodsText
from fsdash.study import results, steps
from fsdash.study.storage.record import installed_versions
from fsdash.study.study import Study

_MOST_FEATURES = 200
_MOST_NAMES = 40
_MOST_WRITTEN_TERMS = 20
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class _Drawn:
    number: int
    exhibit: figures.Exhibit
    svg: Markup


def report_html(study: Study) -> str:
    """Needs the comparison, and shows whatever else the study holds."""
    dataset, comparison = study.dataset, study.compare()
    drawn = defaultdict(list)
    for number, exhibit in enumerate(figures.exhibits(study), 1):
        # matplotlib escapes the text that it writes into an SVG.
        svg = Markup(inline_svg(exhibit.build(), exhibit.inches))
        drawn[exhibit.section].append(_Drawn(number, exhibit, svg))
    set_aside = defaultdict(list)
    for column, reason in dataset.excluded.items():
        set_aside[reason].append(column)
    if banned := study.config.banned:
        set_aside["banned by the user"] = [dataset.feature_names[feature] for feature in banned]
    return _TEMPLATES.get_template("report.html").render(
        study=study,
        dataset=dataset,
        how=tables.selection_text(study),
        sections=figures,
        drawn=drawn,
        signal=has_signal(comparison, study.result(steps.CONTROL)),
        warnings=[
            tables.earlier_warning(study),
            tables.repeated_testing_warning(study),
            *cautions_and_remarks(dataset.notes)[0],
        ],
        comparison=tables.with_header(tables.comparison_table(comparison, study.settings.model)),
        comparison_caption=tables.comparison_caption(study, comparison),
        kept=_kept(study),
        formula=_formula(study),
        threshold=_threshold(study),
        decoy_promise=explanations.DECOY_PROMISE,
        batches=_batches(study),
        leaderboard=_leaderboard(study),
        classes=[
            f"{name} ({count:,})"
            for name, count in zip(dataset.class_names, np.bincount(dataset.strata), strict=False)
        ],
        set_aside=set_aside,
        most_names=_MOST_NAMES,
        papers=[
            (RECIPES[name], result.tables) for name, (_, result) in figures.finished_recipes(study).items()
        ],
        methods=MethodsText(study),
        record=_record(study),
        command=replay.command(study) if replay.repeats_from_file(study) else None,
        script=replay.script(study),
    )


def _batches(study: Study) -> dict[str, Any] | None:
    if (check := study.result(steps.BATCHES)) is None:
        return None
    return {
        "finding": check.finding,
        "rows": tables.with_header(tables.batch_table(check)),
        "caption": tables.BATCH_CAPTION,
    }


def _kept(study: Study) -> dict[str, Any]:
    """The panel as two tables, since one would be too wide for a page: figures, and then words."""
    table, styles = panel.panel_table(study)[:_MOST_FEATURES], panel.panel_styles(study)
    table = table.assign(
        **{name: table[name].map(styles[name], na_action="ignore") for name in styles if name in table}
    )
    scores = study.rank().scores[study.choose().features[:_MOST_FEATURES]]
    table.insert(2, study.method.score_name, [f"{score:.4g}" for score in scores], allow_duplicates=True)
    wordy = [name for name in ("Description", panel.MISSING, panel.SUBSTITUTES) if name in table]
    words = table.dropna(subset=wordy, how="all")[["Feature", *wordy]]
    meanings = [
        f"{name}: {meaning}." for name, meaning in panel.column_meanings(study).items() if name in table
    ]
    return {
        "figures": tables.with_header(table.drop(columns=wordy).fillna("")),
        "words": tables.with_header(words.fillna("")) if wordy else [],
        "caption": panel.panel_caption(study),
        "meanings": " ".join(meanings),
    }


def _formula(study: Study) -> dict[str, Any] | None:
    if study.settings.model != "linear" or not study.has(steps.PREDICTOR):
        return None
    formula, equations = study.formula(), []
    for equation in range(min(len(formula.outcomes), max(1, _MOST_FEATURES // (len(formula.terms) + 1)))):
        table = formula.table(equation)[: _MOST_FEATURES + 1].set_index("Term")
        cells = table.map(explanations.formula_number, na_action="ignore").fillna("").reset_index()
        text = formula.equation(equation) if len(formula.terms) <= _MOST_WRITTEN_TERMS else None
        equations.append((formula.left_side(equation), text, tables.with_header(cells)))
    whole = len(equations) == len(formula.outcomes) and len(formula.terms) <= _MOST_FEATURES
    return {
        "equations": equations,
        "notes": " ".join([explanations.formula_caption(formula), *explanations.term_notes(formula)]),
        "whole": whole,
    }


def _threshold(study: Study) -> dict[str, Any] | None:
    if not ((known := results.probabilities(study)) and known.roc):
        return None
    rows = explanations.threshold_rows(study, known, known.roc)
    return {"positive": known.positive_title, "rows": rows}


def _leaderboard(study: Study) -> list[list[Any]]:
    if len(methods := tables.compared_methods(study)) < 2:
        return []
    return [
        ["Method", "Features", "Validation score", "95% interval", "Seconds"],
        *(
            [METHODS[method].title, *shown, f"{seconds:.1f}"]
            for method, *shown, seconds in tables.leaderboard(study, methods, study.choose().k)
        ),
    ]


def _record(study: Study) -> dict[str, str]:
    def listed(versions: dict[str, str]) -> str:
        return ", ".join(f"{name} {version}" for name, version in versions.items())

    path, then, now = study.source.path, study.record.versions, installed_versions()
    origin = "The data that is stored in the study" if path is None else Path(path).name
    facts = {
        "Source": f"The built-in sample {origin.removeprefix(SAMPLE_PREFIX)}"
        if study.source.is_sample
        else origin,
        "The file's SHA-256": study.run(steps.LOAD).file_hash,
        "The loaded data's SHA-256": study.dataset.hash,
        "Seed": str(study.settings.seed),
        "Device": study.compare().device,
        "Study started": study.record.created,
        "Versions": listed(then),
        "Report written": datetime.now(UTC).isoformat(timespec="seconds"),
        "Versions now": listed(now) if now != then else None,
    }
    return {name: value for name, value in facts.items() if value}
