import streamlit as st

from fsdash.models.table import MODELS
from fsdash.report import bundle, replay
from fsdash.report.figures import exhibits
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.ui import jobs, page, session, text
from fsdash.ui.chart import chart
from fsdash.ui.export.cards import card, download, study_cards, table_downloads
from fsdash.wording import counted

actions = page.header("Export", "Take the selection, its evidence and its model with you.")
study = session.current()
if study is None or study.result(steps.RANKING) is None:
    text.notice(
        "No study is open. Import one here, or start one on the Data page."
        if study is None
        else "The report, the tables and the model appear here once the features are ranked. Train first."
    )
    study_cards(study)
    raise page.Finished

compared = study.has(steps.COMPARISON)
with actions:
    # These read no test rows, so they can run unasked.
    unasked = plans.for_panel(study) + plans.tasks(steps.HELD_OUT, steps.PREDICTOR)
    jobs.ensure(study, unasked, "Train the final model")
    if compared:
        download(study, bundle.report_file(study), "Download the report", primary=True)
if study.selection is None:
    text.notice(
        "The exports appear here once k is chosen: by the validation curve, or by you on the Cutoff page."
    )
    study_cards(study)
    raise page.Finished
page.name_selection(study)


def report_card(study: Study) -> None:
    plan = [task for task in plans.for_export(study) if task not in unasked]
    if left := plans.remaining(study, plan):
        label = "Complete the report" if compared else "Test the selection and write it"
        jobs.button(label, study, plan, type="secondary" if compared else "primary")
        text.caption("Still to run: " + ", ".join(task.title.lower() for task in left) + ".")
    else:
        download(study, bundle.report_file(study), "HTML")


def downloads(study: Study) -> None:
    dataset, kept = study.dataset, counted(study.choose().k, "kept column")
    first, second, third, fourth, fifth, sixth = (each for _ in range(3) for each in st.columns(2))
    description = (
        "One page that opens offline and prints well: the finding, charts, kept features, methods and "
        "citations. It includes the control, embeddings and papers that you have run."
    )
    with card(first, "Report", description):
        report_card(study)
    description = (
        f"The {kept} for all {dataset.n_rows:,} rows, as in your file: categories by name and missing values left "
        "empty, with each row's id, label and part."
    )
    with card(second, "Reduced matrix", description):
        table_downloads(study, bundle.reduced_files(study))
    description = (
        f"All {dataset.n_features:,} features, best first by {study.method.title}, with their scores."
    )
    with card(third, "Ranking", description):
        table_downloads(study, bundle.ranking_files(study))
    linear = study.settings.model == "linear"
    description = (
        f"{MODELS[study.settings.model].title}, on the {kept}, with its preparation. Plain arrays that NumPy alone "
        "can run; nothing is pickled." + " The spreadsheet computes the same prediction." * linear
    )
    with card(fourth, "Model", description):
        download(study, bundle.model_file(study), "NPZ", ready=study.has(steps.PREDICTOR))
        if linear:
            download(study, bundle.formula_file(study), "Spreadsheet", ready=study.has(steps.PREDICTOR))
    description = "The Results page's table: each kept feature's effect, worth, stability and substitutes."
    with card(fifth, "Panel", description):
        table_downloads(study, bundle.panel_files(study), ready=study.has(steps.PANEL))
    description = (
        "Each row's prediction by the fold that left it out."
        if study.split.folds
        else "The validation rows' predictions."
    )
    with card(sixth, "Held-out predictions", description):
        table_downloads(study, bundle.held_out_files(study), ready=study.has(steps.HELD_OUT))


def figures(study: Study) -> None:
    available = {exhibit.name: exhibit for exhibit in exhibits(study)}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        name = st.selectbox(
            "Figure",
            list(available),
            format_func=lambda name: f"{available[name].section}: {available[name].title}",
            label_visibility="collapsed",
            key="export figure",
        )
        for kind in bundle.PICTURES:
            download(study, bundle.figure_file(available[name], kind), kind.upper())
        every = [bundle.figure_file(each, kind) for each in available.values() for kind in bundle.PICTURES]
        download(study, bundle.zipped("figures.zip", every), f"All {len(available)}")
    exhibit = available[name]
    chart(exhibit.build(), f"figure {name}", exhibit.title, 430)
    text.caption(exhibit.caption)


def predictions(study: Study) -> None:
    # The file readers are slow to import, and only this tab needs them.
    from fsdash.ui.export import predict

    predict.draw(study)


def repeat(study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        text.caption(
            "Each gives the same selection from the same data, versions and device."
            if replay.repeats_from_file(study)
            else "This study has no table on disk, so the script takes the data from the study file."
        )
        for export in bundle.replay_files(study):
            download(study, export, export.name, prefixed=False)
        if not replay.repeats_from_file(study):
            download(study, bundle.study_file(study), replay.STUDY_FILE, prefixed=False)
    if replay.repeats_from_file(study):
        st.code(replay.command(study), "bash", wrap_lines=True)
    st.code(replay.script(study), "python")


sections = {
    "Downloads": downloads,
    "Figures": figures,
    "Predict": predictions,
    "Repeat": repeat,
    "Study file": study_cards,
}
with page.open_tab(list(sections), "export tabs") as name:
    sections[name](study)
