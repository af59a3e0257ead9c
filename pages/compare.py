import streamlit as st

from fsdash.charts.comparison import control_chart, interval_chart, two_class_chart
from fsdash.charts.predictions import pictures
from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.control import SHUFFLES
from fsdash.evaluation.finding import has_signal
from fsdash.report.tables import (
    comparison_caption,
    comparison_table,
    repeated_testing_warning,
)
from fsdash.study import plans, steps
from fsdash.targets.table import MEASURES
from fsdash.ui import jobs, page, session, text
from fsdash.ui.chart import chart
from fsdash.ui.forms import settings_form
from fsdash.ui.results import choices
from fsdash.wording import listing

actions = page.header("Compare", "One model, tested on the selection and on its rivals.")
study = page.require_ranking()
comparison, control = study.result(steps.COMPARISON), study.result(steps.CONTROL)
classes = study.dataset.class_names

with actions:
    choices.model(study)
    if study.settings.model == "network":
        with st.popover("Network", icon=":material/tune:"):
            names = ["layers", "width", "epochs", "dropout", "learning_rate"]
            settings_form(study.settings.small, "small", lambda change: study.configure(small=change), names)
    if comparison:
        page.next_step("See the results", "results", study)
    else:
        jobs.button("Retrain and compare", study, plans.for_comparison(study), type="primary")

if comparison is None:
    session.redraw_if_damaged()
    if not jobs.waiting(study, plans.Task(steps.COMPARISON.id), "The model is being retrained and tested."):
        text.notice("Ready to test the selection. Settle the cutoff first: test rows are best used once.")
    page.name_selection(study)
    raise page.Finished

worse = (difference := comparison.arms["selected"].difference[comparison.measure]) and difference.high < 0
text.notice(study.finding(), "finding" if has_signal(comparison, control) and not worse else "warning")
page.name_selection(study, f" · kept: {listing(study.select(), 8) or 'none'}")
if warning := repeated_testing_warning(study):
    text.notice(warning, "warning")


def scores(comparison: Comparison) -> None:
    picture, choice = st.columns([4, 1], vertical_alignment="center")
    names = list(study.dataset.target.measures)
    meanings = {
        each.title: f"**{each.title}** is {each.meaning}." for each in map(MEASURES.__getitem__, names)
    }
    measure, hint = comparison.measure, "\n\n".join(meanings.values())
    if len(names) > 1:
        measure = choice.radio(
            "Measure", names, names.index(measure), lambda name: MEASURES[name].title, help=hint
        )
    else:
        choice.caption(hint)
    with picture:
        chart(
            interval_chart(comparison, measure),
            "intervals",
            f"Test {MEASURES[measure].name} of each choice",
            70 + 40 * len(comparison.arms),
        )
    columns = {title: st.column_config.Column(help=meaning) for title, meaning in meanings.items()}
    st.dataframe(comparison_table(comparison, study.settings.model), hide_index=True, column_config=columns)
    text.caption(comparison_caption(study, comparison))


def predictions(comparison: Comparison) -> None:
    arms = list(comparison.arms)
    for column, default in zip(st.columns(2), ("selected", "all"), strict=True):
        with column:
            arm = st.selectbox(
                f"Inputs {default}", arms, arms.index(default), comparison.title, label_visibility="collapsed"
            )
            for picture in pictures(comparison.details(arm), study.dataset):
                height = 360 if not classes else 400 if len(classes) <= 15 else 540
                chart(picture.build(), f"{picture.name} {default}", f"{picture.title}, {arm}", height)
                text.caption(f"{picture.title}. {picture.caption}")
    if classes and (folds := study.split.folds) and folds[-1].repeat:
        text.caption(f"Counts are the mean over {folds[-1].repeat + 1} repeats of the folds.")


def two_classes(comparison: Comparison) -> None:
    positive = choices.positive_class(study, 300)
    titles = {
        "roc": "ROC curve (AUC in brackets)",
        "precision_recall": "Precision and recall (average precision)",
    }
    for column, (kind, title) in zip(st.columns(2), titles.items(), strict=True):
        with column:
            text.strong(title)
            chart(two_class_chart(comparison, positive, kind), kind, title, 360)


def shuffled_labels(comparison: Comparison) -> None:
    text.caption(
        f"Ranking, retraining and the choice of k are repeated {SHUFFLES} times with the labels shuffled, "
        "which destroys any signal. Real labels should beat every one."
    )
    if control:
        text.notice(control.verdict, "info" if control.signal else "warning")
        chart(control_chart(control), "control", "Real against shuffled labels", 200)
    else:
        jobs.button("Run the control", study, plans.tasks(steps.CONTROL))


sections = {"Scores": scores, "Confusion" if classes else "Predictions": predictions}
sections |= {"ROC and precision-recall": two_classes} if classes and comparison.details("all").curves else {}
sections |= {"Shuffled labels": shuffled_labels}
with page.open_tab(list(sections), "compare tabs") as name:
    sections[name](comparison)
