import pandas as pd
import streamlit as st

from fsdash.charts.comparison import confusion_chart
from fsdash.charts.cutoff import score_chart
from fsdash.charts.embedding import colouring, embedding_chart
from fsdash.charts.training import search_chart
from fsdash.papers.recipes import RECIPES, recipe_problem
from fsdash.study import plans, steps
from fsdash.ui import jobs, page, text
from fsdash.ui.chart import chart

actions = page.header(
    "Papers", "Run a published experiment, as printed, on your data. Your own settings stay as they are."
)
study = page.require_data()
if problem := recipe_problem(study.dataset):
    text.notice(problem)
    raise page.Finished
chosen = st.segmented_control(
    "Paper",
    list(RECIPES),
    default=study.settings.recipe or "roy",
    format_func=lambda name: RECIPES[name].title,
    required=True,
    key="recipe",
    persist_state="session",
    label_visibility="collapsed",
)
text.caption(RECIPES[chosen].description)
printed = study.variant(recipe=chosen).as_printed()
result, plan = printed.result(steps.RECIPE), plans.tasks(steps.RECIPE, recipe=chosen)
if result is None:
    with actions:
        jobs.button("Run the experiment", study, plan, type="primary")
    if not jobs.waiting(study, plan[0], "The experiment is running."):
        text.notice("The papers' networks are large: expect about a minute for 10,000 rows on a CPU.")
    raise page.Finished

dataset = study.dataset
with st.container(horizontal=True, gap="medium"):
    for title, (header, *rows) in result.tables.items():
        with st.container(gap="xsmall", width="content"):
            text.strong(title)
            st.dataframe(pd.DataFrame(rows, columns=header), hide_index=True, width="content")

if result.confusions and (selection := printed.selection):
    text.strong("Figure 5. Net positive contribution, sorted")
    chart(score_chart(selection.evidence.scores, "contribution", selection.k), "figure 5", "Sorted c+", 280)
    text.strong(f"Figure 6. Confusion with the top {selection.k}")
    for column, (title, matrix) in zip(
        st.container(key="wrapping-6").columns(3), result.confusions.items(), strict=True
    ):
        with column:
            text.caption(title)
            chart(confusion_chart(matrix, dataset.class_names), title, f"Confusion matrix, {title}", 360)
if embeddings := result.embeddings:
    text.strong("Figure 7. t-SNE of the most confused pair of classes")
    for column, embedding in zip(st.columns(3), embeddings, strict=True):
        with column:
            text.caption(embedding.title)
            if len(embedding.rows):
                figure = embedding_chart(dataset, embedding, legend=False)
                chart(figure, f"figure 7 {embedding.title}", f"t-SNE of {embedding.title}", 300)
    text.legend(colouring(dataset, embeddings[0].rows)[1])
if result.search:
    text.strong("The genetic search")
    chart(search_chart(result.search), "search", "Best and mean fitness by generation", 280)
