"""What a run's record says about its data and its method, for people and for the report."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench.config.settings import Settings
from ordbench.protocol.datasets import one_copy
from ordbench.protocol.diagnostics import plain
from ordbench.protocol.preprocessing import MAX_CATEGORIES
from ordbench.protocol.splits import Split, shares_groups
from ordbench.records import DataFacts, MethodFacts
from ordbench.space import SearchSpace
from ordbench.specs import Dataset


def data_facts(
    dataset: Dataset, contents: str, features: str, source: str, description: str
) -> DataFacts:
    y, classes = np.asarray(dataset.y)[one_copy(dataset)], dataset.classes or ()
    notes = [str(note) for note in dataset.notes]
    for name, column in dataset.X.items() if isinstance(dataset.X, pd.DataFrame) else ():
        labels = column.dtype.kind == "O" and not getattr(column.dtype, "ordered", False)
        if labels and name not in dataset.text and (levels := column.nunique()) > MAX_CATEGORIES:
            notes.append(
                f"'{name}' has {levels:,} labels: the {MAX_CATEGORIES} most frequent are "
                "encoded and the rest count as one, but for solvers that take raw columns"
            )
    return DataFacts(
        *(
            dataset.task,
            contents,
            "",
            source,
            len(y),
            dataset.X.shape[1],
            features,
            str(dataset.target),
        ),
        classes=[str(label) for label in classes],
        counts=np.bincount(y.astype(int), minlength=len(classes)).tolist() if len(classes) else [],
        description=description,
        notes=notes,
        credit=dataset.credit,
        citation=dataset.citation,
        references=[asdict(reference) for reference in dataset.references],
    )


def splitting_in_words(settings: Settings, dataset: Dataset, first: Split, by_time: bool) -> str:
    """From what the splits are, not from what the splitter claims."""
    name, about = settings.protocol.label.rpartition(".")[2], settings.protocol.spec.description
    way = f"by {name} ({about.rstrip('.')})" if about else f"by {name}"
    if name in ("auto", "holdout"):
        way = "by random hold-out"
    if by_time:
        way = f"by time ('{dataset.time_name}'): all test rows are later than the training rows"
    elif _is_published(dataset, first):
        way = "as published"
    if dataset.groups is not None:
        whole = not shares_groups(dataset, first.train, first.test)
        where = "stay together" if whole else "fall on both sides"
        way += f"; rows of one '{dataset.group_name}' {where}"
    if dataset.times is not None and not by_time:
        way += f"; '{dataset.time_name}' plays no part, as it would with protocol=time"
    return way


def _is_published(dataset: Dataset, first: Split) -> bool:
    sides = zip((first.train, first.test), dataset.splits[0], strict=True) if dataset.splits else ()
    return bool(dataset.splits) and all(np.isin(rows, own).all() for rows, own in sides)


def is_usual(dataset: Dataset, first: Split) -> bool:
    """Whether it is the data set's own split, or has the data set's own number of training rows."""
    if dataset.splits:
        return _is_published(dataset, first) and len(first.train) == len(dataset.splits[0][0])
    return dataset.train_size in (None, len(first.train))


def preprocessing_in_words(dataset: Dataset, standardize: bool, columns: str) -> str:
    if sparse.issparse(dataset.X):
        steps = [
            "sparse features divided by their largest size, if above 1" if standardize else "none"
        ]
    elif columns == "raw":
        steps = ["the solver gets the columns as they are"]
    else:
        steps = ["numbers standardised"] * standardize + ["missing numbers filled with the mean"]
        kinds = dataset.X.dtypes.items() if isinstance(dataset.X, pd.DataFrame) else ()
        if any(dtype.kind == "O" and name not in dataset.text for name, dtype in kinds):
            steps.append("categories one-hot encoded")
        steps += ["text turned into TF-IDF features"] * bool(dataset.text)
    return ", ".join(steps + ["rows weighted"] * (dataset.weights is not None))


def method_facts(settings: Settings, space: SearchSpace) -> MethodFacts:
    spec, tuner = settings.solver.spec, settings.tuning.spec
    params = settings.solver.defaults | settings.solver.values
    return MethodFacts(
        *(spec.name, spec.description, spec.citation),
        params={
            key: plain(value)
            for key, value in params.items()
            if key not in space and "__" not in key
        },
        space={
            name: {"kind": type(axis).__name__, **plain(vars(axis))} for name, axis in space.items()
        },
        tuner=tuner.description if space else "",
        tuner_citation=tuner.citation if space else "",
    )
