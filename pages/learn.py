from fsdash.ui import page

page.header("Learn", "")
