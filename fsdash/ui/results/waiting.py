"""Details that are computed when a tab first needs them."""

from typing import Any

from fsdash.study import plans
from fsdash.study.snapshot import Step
from fsdash.study.study import Study
from fsdash.ui import jobs, text


def is_ready(study: Study, step: Step[Any]) -> bool:
    """If it is not, the step is started. It must read no test rows."""
    if study.result(step) is not None:
        return True
    jobs.ensure(study, plans.tasks(step), step.title)
    if jobs.job_for(study, plans.Task(step.id)):
        text.caption("This is being computed. The sidebar shows the progress.")
    return False
