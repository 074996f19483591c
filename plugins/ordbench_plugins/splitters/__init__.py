"""The built-in options of `protocol=`."""

from collections.abc import Iterator

from ordbench import SplitterSpec, hookimpl
from ordbench_plugins.splitters import at_random, automatic, by_time


@hookimpl
def ordbench_splitters() -> Iterator[SplitterSpec]:
    yield SplitterSpec(
        "auto",
        automatic.split,
        automatic.folds,
        description="By time with dataset.time, else the published splits, else hold-out",
    )
    yield SplitterSpec("holdout", at_random.holdout, at_random.folds, description="Random hold-out")
    yield SplitterSpec(
        "kfold", at_random.kfold, at_random.folds, description="k-fold cross-validation"
    )
    yield SplitterSpec(
        "published", at_random.published, at_random.folds, description="The data set's own splits"
    )
    yield SplitterSpec(
        "time", by_time.split, by_time.folds, description="Train on the past, test on what follows"
    )
