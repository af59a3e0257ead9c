"""The Export page's Predict tab: the final model on an uploaded file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fsdash.charts.predictions import pictures
from fsdash.errors import InputError
from fsdash.ingest.options import cautions_and_remarks
from fsdash.report.bundle import in_each_format
from fsdash.report.predictions import outcome, prediction_table
from fsdash.study import steps
from fsdash.study.prediction import Prediction, predict
from fsdash.study.results import chosen_threshold
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.chart import chart
from fsdash.ui.export.cards import table_downloads
from fsdash.ui.uploads import uploader, written
from fsdash.wording import counted

_LAST = "last prediction"
_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 1_000, 30


def draw(study: Study) -> None:
    if not study.has(steps.PREDICTOR):
        text.notice("The final model is not trained yet. This tab fills in when it is.")
        return
    dataset, chosen = study.dataset, chosen_threshold(study)
    labelled = " and ".join(f"“{name}”" for name in (dataset.label, dataset.event) if name)
    text.caption(
        f"The new file needs the {counted(study.choose().k, 'kept column')} under the same names, in any order. "
        f"If it also has {labelled}, the predictions are scored."
        + (
            f" A row is called “{chosen['positive']}” from a probability of {chosen['threshold']:.3g}."
            if chosen
            else ""
        )
    )
    left, right = st.columns(2)
    with left:
        rows = uploader("New rows", f"new rows {study.id}")
    with right:
        labels = uploader("Their labels, if a second file holds them", f"new labels {study.id}")
    at, reference = None, study.run(steps.PREDICTOR).reference
    if "times" in reference:
        last, median = float(reference["times"][-1]), float(reference["median_time"][0])
        at = st.number_input("Predict survival at the time", 0.0, last, median, format="%g", width=260)
    if rows is None:
        st.session_state.pop(_LAST, None)
        return
    decision = study.settings.positive, study.settings.threshold
    asked = (study.id, study.name_of(steps.PREDICTOR), decision, rows.file_id, labels and labels.file_id, at)
    if st.session_state.get(_LAST, [None])[0] != asked:
        with st.spinner("Predicting"):
            st.session_state[_LAST] = asked, _predicted(study, rows, labels, at)
    if isinstance(answer := st.session_state[_LAST][1], str):
        text.notice(answer, "error")
    else:
        _show(study, answer)


def _predicted(
    study: Study, rows: UploadedFile, labels: UploadedFile | None, at: float | None
) -> Prediction | str:
    with TemporaryDirectory(prefix="fsdash-", ignore_cleanup_errors=True) as aside:
        labels_file = written(labels, Path(aside, "labels")) if labels else None
        try:
            return predict(study, written(rows, Path(aside, "rows")), at=at, labels=labels_file)
        except InputError as error:
            return str(error)


def _show(study: Study, prediction: Prediction) -> None:
    table, score = prediction_table(prediction), prediction.score
    text.notice(outcome(prediction), "finding" if score else "info")
    cautions, remarks = cautions_and_remarks(prediction.notes)
    for note in cautions:
        text.notice(note, "warning")
    left, right = st.columns([3, 2], gap="medium") if score else (st.container(), st.container())
    with left:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            table_downloads(study, in_each_format("predictions", lambda: table, *table.shape))
        shown = table.slice(0, _MOST_ROWS_SHOWN).select(range(min(table.num_columns, _MOST_COLUMNS_SHOWN)))
        chances = {
            name: st.column_config.NumberColumn(format="%.3f")
            for name in prediction.columns
            if name != "predicted"
        }
        st.dataframe(shown, hide_index=True, column_config=chances, height=min(38 + 35 * shown.num_rows, 320))
        if shown.shape != table.shape:
            text.caption("This is the start of the table. The downloads have all of it.")
    if score:
        with right:
            picture = pictures(score.details, study.dataset)[0]
            chart(picture.build(), "new rows", f"{picture.title}, of the new rows", 370)
            text.caption(picture.caption)
    text.caption(" ".join(remarks))
