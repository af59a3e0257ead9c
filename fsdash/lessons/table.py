"""The lessons, in their order."""

from fsdash.lessons import contribution, copies, genetic, leakage, pca, training

LESSONS = {
    module.LESSON.name: module.LESSON for module in (contribution, training, pca, copies, leakage, genetic)
}
