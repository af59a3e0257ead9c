import streamlit as st

from fsdash.charts.embedding import colouring, embedding_chart
from fsdash.evaluation.embedding import ALGORITHMS, VIEWS
from fsdash.extract import previews
from fsdash.study import plans, steps
from fsdash.study.loading import media_file
from fsdash.ui import embed, jobs, page, session, text
from fsdash.ui.chart import chart
from fsdash.ui.forms import bound, saving
from fsdash.wording import counted

actions = page.header(
    "Embed",
    "Each point is a row. Good features keep different labels apart. Draw round some points to mark them.",
)
study = page.require_ranking()
dataset, settings = study.dataset, study.settings
with actions:
    page.next_step("Export", "export", study)

with st.container(horizontal=True, vertical_alignment="bottom"):
    bound(
        st.segmented_control,
        "Projection",
        "embedding",
        settings.embedding,
        lambda name: study.configure(embedding=name),
        options=list(ALGORITHMS),
        format_func=ALGORITHMS.get,
        required=True,
        help="PCA keeps large distances. t-SNE and UMAP keep each point's neighbours.",
    )
    picked = st.pills(
        "Panels",
        list(VIEWS),
        selection_mode="multi",
        default=plans.DEFAULT_VIEWS,
        format_func=VIEWS.__getitem__,
        key="panels",
        persist_state="session",
        help="The features that each picture is drawn from.",
    )
    colour = embed.colour_control(study)
    beside = st.container(horizontal=True, vertical_alignment="bottom", width="content")

if dataset.n_classes > 2:
    with beside:
        bound(
            st.multiselect,
            "Classes",
            "classes",
            [name for name in settings.embedded_classes if name in dataset.class_names],
            lambda names: study.configure(embedded_classes=names),
            options=dataset.class_names,
            placeholder="All classes",
            width=210,
        )
        reference = study.result(steps.REFERENCE)
        pair = [dataset.class_names[index] for index in reference.confused_pair] if reference else []
        st.button(
            "Most confused pair",
            on_click=saving(study.configure, embedded_classes=pair),
            disabled=not pair,
            help="The two classes that the model on all features mixes up most on validation rows.",
        )

views = [view for view in VIEWS if view in picked]
if not views:
    text.notice("Choose at least one panel.")
    raise page.Finished
jobs.ensure(study, plans.for_embedding(views), "Draw the panels")
embeddings = {view: study.result(steps.EMBEDDINGS[view]) for view in views}
if settings.embedding == "umap" and None in embeddings.values() and session.queue().is_compiling:
    text.notice(
        "UMAP is still compiling itself, which takes a minute or two, once. Other pages keep working."
    )

marked = embed.marked_rows(study)
across = len(views) if len(views) <= 3 else (len(views) + 1) // 2
cells = [cell for _ in range(0, len(views), across) for cell in st.columns(across)]
for cell, (view, embedding) in zip(cells, embeddings.items(), strict=False):
    with cell, st.container(gap="xsmall"):
        if embedding is None:
            text.strong(VIEWS[view])
            st.skeleton(height=300)
        elif embedding.separation is None:
            text.strong(embedding.title)
        else:
            text.strong(f"{embedding.title} · separation {embedding.separation:.0%}")
            figure = embedding_chart(dataset, embedding, colour, legend=False, marked=marked)
            # Plotly's own outline and marks give way to the page's, each time that those change.
            figure["layout"] |= {"dragmode": "lasso", "selections": []}
            chart(
                figure,
                f"embedding {view}",
                f"{ALGORITHMS[settings.embedding]} of {embedding.title}",
                300,
                revision=f"{study.name_of(steps.EMBEDDINGS[view])} {hash(tuple(marked))}",
                on_brush=lambda rows: embed.mark(study, rows),
                on_click=lambda row: st.session_state.update(point=(study.content_key, row)),
            )

if drawn := next((embedding for embedding in embeddings.values() if embedding and len(embedding.rows)), None):
    text.legend(colouring(dataset, drawn.rows, colour)[1])
    embed.explain_marked(study, drawn.rows)
    sampled = f"A sample of {len(drawn.rows):,} of the" if len(drawn.rows) < drawn.available else "All"
    which = (
        "validation rows"
        if drawn.held_out
        else "rows outside the test part"
        if len(study.split.test)
        else "rows"
    )
    caution = (
        ""
        if drawn.held_out
        else " The features were chosen on these rows, so the picture is optimistic: trust Compare."
    )
    others = ", among those of other groups" * (dataset.split_groups is not None)
    text.caption(
        f"{sampled} {drawn.available:,} {which}. Separation is how often a point's five nearest neighbours "
        f"in the picture vote for its label{others}.{caution}"
    )
chosen = study.selection if {"next", "last"} <= {*views} else None
if chosen and (shared := len({*chosen.following} & {*chosen.bottom})):
    text.caption(f"The next k and the last k have {counted(shared, 'feature')} in common.")
page.name_selection(study)

if media := media_file(study.source, study.store):
    owner, row = st.session_state.get("point", (None, 0))
    if clips := previews.previewed_clips(media):
        clicked = dataset.clips[row] if owner == study.content_key and dataset.clips is not None else None
        clip = st.selectbox(
            "Tracks of a clip", clips, clips.index(clicked) if clicked in clips else 0, width=420
        )
        if picture := previews.tracks_picture(media, clip):
            st.image(picture, width=420)
    elif owner == study.content_key and (picture := previews.thumbnail(media, name := dataset.ids([row])[0])):
        with st.sidebar:
            st.image(picture, width=160)
            text.caption(f"{name} · {dataset.target.label_columns(dataset.y[[row]])[0][0]}")
    elif drawn and previews.thumbnail(media, dataset.ids(drawn.rows[:1])[0]):
        text.caption("Click a point to see its image in the sidebar.")
