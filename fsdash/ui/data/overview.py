"""The Data page with a study open: what was read, what is wrong with it, and the way on."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fsdash.charts.classes import MOST_CLASSES, balance_chart
from fsdash.charts.label import label_histogram
from fsdash.charts.theme import shortened
from fsdash.data.dataset import Dataset
from fsdash.extract.previews import skipped_items
from fsdash.ingest.options import cautions_and_remarks
from fsdash.jobs.tickets import Job
from fsdash.report.console import group_count, label_text
from fsdash.study import plans, steps
from fsdash.study.loading import extracted_file
from fsdash.study.study import Study
from fsdash.ui import jobs, page, session, text
from fsdash.ui.chart import chart
from fsdash.ui.data import columns, label, media, options, start
from fsdash.ui.data.label import OUTDATED, Summary
from fsdash.ui.forms import saving, settings_form
from fsdash.wording import counted

_LAST_SUMMARY = "data summary"
_GUIDED = "contribution"


def draw(study: Study, actions: DeltaGenerator) -> None:
    with actions:
        hint = "Close this study and load other data. It stays under Recent studies."
        st.button("Other data", on_click=saving(start.close, study), type="tertiary", help=hint)
    is_loaded, loaded = study.is_loaded, study.result(steps.LOAD)
    failure = None if loaded else jobs.last_failure(study)
    summary = _summary(study, loaded.summary if loaded else None)
    problem = (loaded and loaded.problem) or session.split_problem(study)
    if (is_loaded or summary) and not problem and not failure:
        with actions:
            _ways_on(study)
    pictures = media.kinds_in(study.source.path) if failure and not study.source.extraction else []
    # Each part keeps its place whatever the state, so that a re-read closes no menu and moves no chart.
    with st.container(gap="small"):
        if study.source.path is not None and (summary or failure) and not (pictures and not summary):
            options.controls(study, summary)
        elif is_loaded:
            text.caption(_fixed_roles(study.dataset))
        media.model_control(study)
    with st.container(gap="small"):
        if pictures:
            with st.container(horizontal=True):
                media.offer(study, pictures)
        elif loaded is None:
            jobs.ensure(study, plans.tasks(steps.LOAD), retry="Read again")
            jobs.live(study, plans.Task(steps.LOAD.id), _reading)
        elif problem:
            text.notice(problem, "error")
            if summary.get("small_classes"):
                label.small_class_offers(study, summary)
        else:
            text.notice(_finding(study, summary), "finding")
    if (summary or is_loaded) and not failure:
        tables, classes = st.columns([2, 1], gap="medium")
        with tables:
            _tabs(study, summary)
        cautions, remarks = cautions_and_remarks(study.dataset.notes if is_loaded else summary["notes"])
        with classes:
            with st.container(gap="xsmall"):
                for note in cautions:
                    text.notice(note, "warning")
            if is_loaded and not study.dataset.class_names:
                _histogram(study.dataset)
            elif is_loaded or summary.get("target", "classes") == "classes":
                _classes(study, summary)
            _notes(remarks)


def _ways_on(study: Study) -> None:
    """Each way has its own method. One that the user chose from the rest stays."""

    def by(method: str) -> dict[str, str]:
        return {"method": method} if study.method.id in (_GUIDED, plans.RIVAL) else {}

    hint = "Also draws the curves and the embeddings, and prepares the export."
    page.next_step(
        "Run everything",
        "results",
        study,
        plans.for_everything,
        primary=False,
        changes=by(plans.RIVAL),
        hint=hint,
    )
    hint = "Step by step: watch a network learn, then cut its ranking of the features (c+) yourself."
    page.next_step(
        "Train the baseline", "train", study, plans.for_cutoff, primary=False, changes=by(_GUIDED), hint=hint
    )
    hint = "Ranks the features, chooses how many to keep, and tests them."
    page.next_step(
        "Find the features", "results", study, plans.for_results, changes=by(plans.RIVAL), hint=hint
    )


def _summary(study: Study, fresh: Summary | None) -> Summary:
    """While the file is read again, the last reading stays on the page."""
    if fresh is not None:
        st.session_state[_LAST_SUMMARY] = study.id, fresh
        return fresh
    owner, summary = st.session_state.get(_LAST_SUMMARY, (None, {}))
    return summary | {OUTDATED: True} if summary and owner == study.id else {}


def _reading(job: Job | None) -> None:
    if job:
        with st.container(gap="xsmall"):
            st.progress(job.fraction)
            text.caption(jobs.status(job))


def _finding(study: Study, summary: Summary) -> str:
    data = study.dataset
    details = [f"{len(data.categories):,} categorical"] if data.categories else []
    if data.is_sparse:
        details.append(f"sparse, with {counted(data.X.nnz, 'stored value')}")
    if missing := summary.get("gap_share"):
        details.append(f"{missing:.1%} missing" if missing >= 0.001 else "a few values missing")
    features = counted(data.n_features, "feature") + (f" ({', '.join(details)})" if details else "")
    split = f"{study.split.title}." if study.split.folds else study.split.reason
    groups = (
        f" {counted(count, 'group')} by {data.group or data.clip}." if (count := group_count(data)) else ""
    )
    return f"{data.n_rows:,} rows, {features} and {label_text(data)}.{groups} {split}"


def _fixed_roles(data: Dataset) -> str:
    event = f", with the event “{data.event}”" if data.event else ""
    return f"The label is “{data.label}”{event}. This study came without its file, so it cannot be read another way."


def _tabs(study: Study, summary: Summary) -> None:
    aside = columns.set_aside(summary) if summary else []
    skipped = skipped_items(path) if (path := extracted_file(study.source, study.store)) else {}
    names = (
        ["Preview", "Columns"] * bool(summary)
        + ["Set aside", "Split", "Preparation"]
        + ["Skipped files"] * bool(skipped)
    )
    with page.open_tab(names, "data tabs") as name:
        if name == "Preview":
            _preview(summary, aside)
        elif name == "Split":
            _split(study)
        elif name == "Preparation":
            with st.container(horizontal=True):
                settings_form(
                    study.settings.preparation, "preparation", lambda new: study.configure(preparation=new)
                )
            text.caption(
                "Each is learnt from training rows only. Most missing is a share: at 0.2, a feature that is missing "
                "in over a fifth of them is left out."
            )
        elif name == "Skipped files":
            st.dataframe({"File": list(skipped), "Why": list(skipped.values())}, hide_index=True)
        elif not summary and study.dataset.excluded:
            _excluded(study.dataset)
        elif name == "Columns" or aside:
            columns.editor(study, summary, None if name == "Columns" else aside, name)
        else:
            text.caption("No column is set aside.")


def _preview(summary: Summary, aside: list[int]) -> None:
    preview, names = summary["preview"], summary["columns"]["name"]
    # One long name or value would otherwise fill the whole preview.
    narrow = {
        name: st.column_config.Column(width=190)
        for name, cells in preview.items()
        if max(len(str(cell)) for cell in (name, *cells)) > 30
    }
    st.dataframe(preview, hide_index=True, height=242, row_height=26, column_config=narrow)
    shown = "" if len(preview) == len(names) else f", in {len(preview)} of {len(names):,} columns"
    sheet = f", {summary['sheet']}" if len(summary["sheets"]) > 1 else ""
    caption = f"The first rows{shown}. Read as {summary['format']}{sheet}."
    if aside:
        some = ", ".join(shortened(names[place], 24) for place in aside[:4])
        caption += f" Set aside: {some}" + (f" and {len(aside) - 4:,} more." if len(aside) > 4 else ".")
    text.caption(caption)


def _excluded(data: Dataset) -> None:
    st.dataframe({"Column": list(data.excluded), "Why": list(data.excluded.values())}, hide_index=True)


def _split(study: Study) -> None:
    if session.split_problem(study):
        text.caption("The rows cannot be split with these settings.")
    elif study.is_loaded:
        split = study.split
        parts = {"training": split.train, "validation": split.validation, "test": split.test}
        sizes = ", ".join(f"{len(rows):,} {part}" for part, rows in parts.items() if len(rows))
        text.strong(split.title if split.nested else f"{split.title}: {sizes}")
        text.caption(split.reason)
    for names in (["scheme", "folds", "repeats"], ["train_rows", "test_rows"]):
        with st.container(horizontal=True):
            settings_form(study.settings.split, "split", lambda change: study.configure(split=change), names)


def _classes(study: Study, summary: Summary) -> None:
    counts = summary.get("classes", {})
    if study.is_loaded:
        counts = dict(zip(study.dataset.class_names, study.dataset.class_counts.tolist(), strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        text.strong("Class balance")
        if summary:
            label.class_editor(study, summary)
    if not counts:
        text.caption("It appears here once there is a label.")
        return
    rows = min(len(counts), MOST_CLASSES)
    chart(
        balance_chart(counts), "classes", f"Rows in each of {len(counts):,} classes", 60 + max(60, 19 * rows)
    )
    if len(counts) > rows:
        text.caption(f"The {rows // 2} largest and the {rows // 2} smallest of {len(counts):,} classes.")


def _histogram(data: Dataset) -> None:
    text.strong("The label's values")
    chart(label_histogram(data.y, data.label), "label", "A histogram of the label", 200)


def _notes(notes: list[str]) -> None:
    with st.container(gap="xsmall", key="data-notes"):
        if notes:
            text.strong("Worth knowing")
        for note in notes:
            text.caption(note)
