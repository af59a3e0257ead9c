import streamlit as st

from fsdash.charts.training import training_chart
from fsdash.data.screen import SHORTLIST
from fsdash.gpu_advice import gpu_advice
from fsdash.jobs.tickets import Job
from fsdash.study import plans, steps
from fsdash.targets.table import MEASURES
from fsdash.ui import jobs, page, session, text
from fsdash.ui.chart import chart
from fsdash.ui.forms import bound, names_of, settings_form
from fsdash.ui.hosting import hosting

actions = page.header(
    "Train", "A network learns from all the features. Its first layer then shows which ones it uses."
)
study = page.require_data()
settings, task, target = study.settings, plans.Task(steps.BASELINE.id), study.dataset.target
measure = MEASURES[target.training_measure]
baseline, job = study.result(steps.BASELINE), jobs.job_for(study, task)

with actions:
    if baseline:
        page.next_step("Choose a cutoff", "cutoff", study, plans.for_cutoff)
    elif job:
        st.button("Stop training", on_click=session.queue().stop, args=(job,), icon=":material/stop:")
    else:
        jobs.button("Train", study, plans.for_cutoff(study), type="primary", icon=":material/play_arrow:")


def network_form(names: list[str]) -> None:
    locked = job is not None and baseline is None
    settings_form(
        settings.baseline, "baseline", lambda change: study.configure(baseline=change), names, disabled=locked
    )


with st.container(horizontal=True, vertical_alignment="bottom"):
    network_form(names_of(settings.baseline, advanced=False))
    with st.popover("Advanced", icon=":material/tune:"):
        advanced = names_of(settings.baseline, advanced=True)
        left, right = st.columns(2)
        with left:
            network_form(advanced[::2])
            settings_form(settings, "study", lambda change: study.configure(**change), ["seed"])
        with right:
            network_form(advanced[1::2])
            devices = {"options": list(dict.fromkeys(["auto", "cpu", settings.device]))}
            devices |= {"help": "Auto uses a CUDA or Apple GPU when there is one."}  # type: ignore[dict-item]
            bound(
                st.selectbox,
                "Device",
                "device",
                settings.device,
                lambda name: study.configure(device=name),
                **devices,
            )


def draw(running: Job | None) -> None:
    # Read again: between two polls the job may have stored the network and moved on.
    trained = study.result(steps.BASELINE)
    live = running.live if running else {}
    history = trained.history if trained else live.get("history", {})
    if trained:
        kept = history["epoch"].index(trained.best_epoch) if trained.best_epoch in history["epoch"] else None
        scores = history.get(f"validation_{target.training_measure}", [])
        score = "" if kept is None else f", with {measure.text(scores[kept])} validation {measure.name}"
        text.notice(
            f"Trained on the {trained.device} in {trained.seconds:.1f} s: {trained.weights:,} weights. "
            f"Epoch {trained.best_epoch} of {trained.epochs} is kept{score}."
        )
    elif job:
        text.notice(jobs.status(job) + (f" · on the {live['device']}" if "device" in live else ""))
    else:
        text.notice("Press Train. The defaults suit most data; the curves will draw here as it learns.")
    if history.get("epoch") or not trained:
        for column, quantity in zip(st.columns(2), ("loss", target.training_measure), strict=True):
            with column:
                figure = training_chart(history, quantity, trained.best_epoch if trained else None)
                chart(figure, quantity, f"Training and validation {quantity} by epoch", 390)


jobs.live(study, task, draw)
split = study.split
rows = (
    "An eighth of the rows is set aside for these curves; every fold trains its own network."
    if split.folds
    else f"{len(split.train):,} rows train, {len(split.validation):,} validate and {len(split.test):,} test."
)
text.caption(f"{study.split.description} {rows}")
if study.dataset.is_sparse and study.dataset.n_features > SHORTLIST:
    text.caption(
        f"The matrix is sparse, so this network reads the {SHORTLIST:,} columns that correlate most with the "
        "label in the training rows."
    )
if target.is_imbalanced(study.dataset.y[split.train]) and settings.baseline.class_weights != "none":
    text.caption("The classes are imbalanced, so each counts equally in training and in these curves.")
# In a classroom it is not the reader's machine.
if settings.device != "cpu" and not hosting().classroom and (advice := gpu_advice()):
    reason, command = advice
    text.notice(reason, "warning")
    if command:
        st.code(command, language=None, wrap_lines=True)
