import streamlit as st

from fsdash.lessons.lesson import Choice, Scene
from fsdash.lessons.results import SEEDS
from fsdash.lessons.table import LESSONS
from fsdash.ui import page
from fsdash.ui.chart import lesson_notes, lesson_player
from fsdash.ui.hosting import ASSETS
from fsdash.ui.learn import links, results

TABS = Choice("lesson", "Lesson", "", tuple(LESSONS), next(iter(LESSONS)))
SEED = Choice(
    "seed", "Seed", "Repeats the experiment with other random numbers.", tuple(map(str, SEEDS)), "1"
)


def choose(choice: Choice, **more: str) -> str:
    if st.session_state.get(choice.name, "") is None:
        st.session_state[choice.name] = choice.default
    options = {"default": choice.default, "required": True, "help": choice.help, "bind": "query-params"}
    chosen = st.segmented_control(choice.label, choice.options, key=choice.name, **options, **more)  # type: ignore[call-overload]
    if chosen is None:  # an empty value in a link clears the control; on a second run it can be set
        st.rerun()
    return chosen


def play(scene: Scene) -> dict[str, str]:
    """Returns the slider's setting, as a link holds it."""
    name = scene.name
    if (last := st.session_state.get("lesson_slider", name)) != name:
        st.query_params.pop(last, None)
    st.session_state["lesson_slider"] = name
    values = [f"{frame.value:g}" for frame in scene.frames]
    if st.query_params.get(name) not in values:
        st.query_params.pop(name, None)
    value = st.query_params.get(name, f"{scene.start:g}")
    data = vars(scene) | {"frames": [vars(frame) for frame in scene.frames], "position": values.index(value)}
    data["plays"] = scene.plays and name not in st.query_params
    lesson_player(data, f"player {name}", lambda rested: st.query_params.update({name: f"{rested:g}"}))
    return {name: value}


st.html(ASSETS / "learn.css")
actions = page.header(
    "Learn", "Small experiments, run by the same code as your studies. Predict, then drag the slider."
)
lesson = LESSONS[choose(TABS, width="stretch", label_visibility="collapsed")]

with st.container(key="lesson-bar", horizontal=True, vertical_alignment="center", gap="medium"):
    st.subheader(lesson.headline, anchor=False)
    with st.container(horizontal=True, width="content"):
        chosen = {choice.name: choose(choice) for choice in lesson.choices}
        link = {TABS.name: lesson.name} | chosen | ({SEED.name: choose(SEED)} if lesson.computation else {})

with st.container():
    if lesson.computation is None:
        link |= play(lesson.scene(**chosen))
    elif (result := results.result_or_wait(lesson, int(link[SEED.name]))) is not None:
        link |= play(lesson.scene(result, **chosen))

lesson_notes(lesson)
with actions:
    links.draw(link)
results.prepare_all()
