from fsdash.ui import data_start, data_study, page, session

if (study := session.current()) is None:
    page.header("Data", "Load a table with one label column, and find out which of its features you need.")
    data_start.draw()
else:
    data_study.draw(study, page.header("Data", "Check that the table was read as you meant it."))
