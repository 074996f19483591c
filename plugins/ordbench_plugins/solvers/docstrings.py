"""Entries of numpydoc docstrings that several estimators share, each written once."""

import inspect
import re
from collections.abc import Callable
from textwrap import dedent, indent
from typing import Any, TypeVar

T = TypeVar("T", bound=Callable[..., Any])

_SHARED = """
kernel : str or callable
    One of "rbf", "matern", "laplacian", "linear", "poly", "normalized_linear",
    "normalized_poly", "perceptron" and "precomputed", or a function ``kernel(A, B)`` that
    returns the matrix of its values between the rows of A and B.
gamma : float or {"robust", "distance", "scale"}
    The kernel's inverse width, as in exp(-gamma |x - x'|^2). "robust" is one over the total
    variance of the distinct rows, leaving out those far from all others, so that no single row
    or weight decides it. "distance" is half of that: one over their mean squared distance.
    "scale" is one over the weighted total variance of all rows.
degree : int
    The degree of the polynomial kernels.
coef0 : float
    The constant term of the polynomial kernels.
nu : {0.5, 1.5, 2.5}
    The smoothness of the Matern kernel.
cache_size : float
    The megabytes of kernel values to keep in memory.
classes : array-like of shape (n_classes,) or None
    The labels, lowest first. Text needs it, unless y is an ordered pandas Categorical.
    It may name classes that have no training rows.
class_weight : dict, "balanced" or None
    A factor on the weights of each label's rows. "balanced" gives every class the same total.
probability : bool
    Whether to offer `predict_proba`. Its link is fitted on held-out rows, which takes up to
    five more fits.
trace : bool
    Whether to record the solver's progress in `trace_`.
random_state : int, RandomState instance or None
    Seeds the random choices. An int gives the same model every time.
X : array-like of shape (n_samples, n_features)
    The rows.
y : array-like of shape (n_samples,)
    The labels: numbers, an ordered pandas Categorical, or anything that `classes` lists.
sample_weight : array-like of shape (n_samples,) or None
    How much each row counts. Zero equals dropping it, and a whole number repeating it.
groups : array-like of shape (n_samples,) or None
    An id for each row. Rows that share one are never parted when rows are held out.
classes_ : ndarray of shape (n_classes,)
    The labels, sorted as scikit-learn sorts them. The columns of `predict_proba` and
    `decision_function` are in this order.
ordered_classes_ : ndarray of shape (n_classes,)
    The labels in the order of the scale, lowest first.
thresholds_ : ndarray of shape (n_classes - 1,)
    A row with k of them below its projection is predicted as ``ordered_classes_[k]``.
link_ : ndarray of shape (n_classes,)
    The slopes and rises of the link from projections to probabilities. Only with `probability`.
support_ : ndarray of shape (model_size_,)
    The indices of the training rows that the model keeps.
dual_coef_ : ndarray of shape (model_size_,)
    The coefficients of their kernel functions.
coef_ : ndarray of shape (n_features,)
    The weight of each feature. Only with ``kernel="linear"``.
gamma_ : float
    The value of `gamma` that was used.
model_size_ : int
    The number of functions that a prediction evaluates.
objective_ : float
    The value of the objective at the solution.
gap_ : float
    The share of `objective_` by which it can exceed the optimum.
n_iter_ : int
    The number of the solver's steps.
converged_ : bool
    Whether the solver reached its tolerance. If not, `fit` warns.
summary_ : str
    What the solver did, in a sentence.
trace_ : list of tuple
    (seconds, objective, gap) along the way. Only with `trace`.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray of shape (n_features_in_,)
    Their names. Only if X had names that are all strings.
"""


def documented(*more: str) -> Callable[[T], T]:
    """Fill each docstring line such as `{gamma}` or `{degree, coef0}` with those entries.

    `more` holds further entries in the form of `_SHARED`, which take precedence. A parameter's
    default is added from the signature.
    """
    entries = {
        entry.split(" : ")[0]: entry
        for text in (_SHARED, *more)
        for entry in re.split(r"\n(?=\S)", dedent(text).strip())
    }

    def decorate(subject: T) -> T:
        parameters = inspect.signature(subject).parameters

        def entry(name: str) -> str:
            head, _, body = entries[name].partition("\n")
            if name in parameters and parameters[name].default is not inspect.Parameter.empty:
                head += f", default={parameters[name].default!r}".replace("'", '"')
            return f"{head}\n{body}"

        def fill(line: re.Match[str]) -> str:
            return indent("\n".join(map(entry, line[2].split(", "))), line[1])

        subject.__doc__ = re.sub(r"(?m)^( *)\{([\w, ]+)\}$", fill, subject.__doc__ or "")
        return subject

    return decorate
