from fsdash.ui import page, session
from fsdash.ui.data import overview, start

if (study := session.current()) is None:
    page.header(
        "Which of your features do you need?",
        "fsdash finds the few columns of a table that predict its label, and says how far to trust them.",
    )
    start.draw()
else:
    overview.draw(study, page.header("Data", "Check how the table was read."))
