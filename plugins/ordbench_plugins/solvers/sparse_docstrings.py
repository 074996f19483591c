"""The docstring entries that the estimators of the LP family share."""

ENTRIES = """
C : float
    The cost of a unit of loss. Above 1/2, a narrow kernel function pays for itself on one row.
epsilon : float
    Half the tube's width, in the target's units. A wider tube keeps fewer rows.
gammas : array-like of shape (n_kernels,), float or None
    A list has one gamma for each kernel, in any order. A number is the narrowest kernel's. None
    takes them all from the distinct rows, leaving out those far from all others.
n_kernels : int
    The number of kernels, if `gammas` is not a list and `kernel` is "rbf", "matern" or
    "laplacian". Their gammas rise in geometric steps of at least 2.
admissible : callable, list of callables or None
    Unpenalised functions of the model. Each maps X to a value, or a row of values, for each row.
    To pickle the model, use named functions.
theta_penalty : float
    Adds this multiple of |theta|_1 for the functions that earlier stages kept.
tol : float
    The relative gap that counts as converged.
backend : str
    The installed cvxpy solver that is given the LP, such as "HIGHS", "CLARABEL" or "SCIPY".
y : array-like of shape (n_samples,)
    The targets.
gammas_ : ndarray of shape (n_kernels,)
    The gammas that were used, widest kernel first.
stage_support_ : list of ndarray
    For each kernel, widest first, the indices of the training rows that the model keeps.
support_ : ndarray of shape (model_size_,)
    The indices in `stage_support_`, joined. A row kept by two kernels is listed twice.
intercept_ : float
    The constant b.
gap_ : float
    The largest share by which the objective of any LP of the fit can exceed its optimum.
n_iter_ : int
    The number of pivots and interior-point steps.
"""
