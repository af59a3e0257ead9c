"""Writes the stored study of the present format: `python -m tests.report.make_stored_study`.

Run it only for a new format. The files of released formats stay as they are, and must keep opening.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from fsdash.study import steps
from fsdash.study.archive import SUFFIX, write_archive
from fsdash.study.storage.record import FORMAT
from tests.report.awkward import finished_study

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        study = finished_study(Path(folder, "generated.csv"), Path(folder, "study"))
        for recipe in ("roy", "liu"):
            printed = study.variant(recipe=recipe).as_printed()
            printed.run(steps.RECIPE)
            # The papers' networks are megabytes, and of a kind that the study holds already.
            printed.store.result_path(printed.name_of(steps.BASELINE)).unlink()
        with Path(__file__).with_name(f"format-{FORMAT}{SUFFIX}").open("wb") as file:
            write_archive(study, file)
