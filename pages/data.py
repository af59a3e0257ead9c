from fsdash.ui import page, session
from fsdash.ui.data import overview, start

if (study := session.current()) is None:
    page.header("Data", "Load a table with one label column, and find out which of its features you need.")
    start.draw()
else:
    overview.draw(study, page.header("Data", "Check that the table was read as you meant it."))
