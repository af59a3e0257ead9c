"""The lessons, in their order."""

from fsdash.lessons import contribution, copies, discoveries, fewer, genetic, leakage, pca, training

_MODULES = (fewer, contribution, training, pca, copies, leakage, discoveries, genetic)
LESSONS = {module.LESSON.name: module.LESSON for module in _MODULES}
