"""SVOR beside skordinal's C codes.

python tests/benchmarks/svor.py fits|small|linear|grid
"""

import argparse
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from measuring import (
    LARGE_SETS,
    first_split,
    header,
    measure,
    measure_capped,
    row,
    timed,
)
from scipy.stats import gmean
from sklearn.model_selection import GridSearchCV, ParameterGrid, StratifiedKFold
from skordinal.classifiers import REDSVM
from skordinal.classifiers import SVOR as ChuSVOR
from threadpoolctl import threadpool_limits

from ordbench_plugins.solvers import SVOR

MODELS = {"IMC": "implicit", "EXC": "explicit"}
GAMMAS = [0.001, 0.01, 0.1, 1, 10]


def peer_for(constraints, **params):
    """For implicit constraints REDSVM is the faster of skordinal's two codes."""
    return (
        REDSVM(**params)
        if constraints == "implicit"
        else ChuSVOR(constraints=constraints, **params)
    )


def fits(arguments):
    header(
        *("Model", "Set", "gamma d", "C", "Peer, s", "Ours, s", "Ratio", "On 2 threads"),
        *("Predicting", "MAE", "Peer's", "Gap"),
    )
    for name, constraints in MODELS.items():
        ratios = []
        for set_name in LARGE_SETS:
            data = first_split(set_name, test_size=4000)
            for width, C in product(arguments.widths, arguments.C):
                params = {"C": C, "gamma": width / data[0].shape[1]}
                peer = measure_capped(peer_for(constraints, **params), data, arguments.cap)
                one, two = (measure(SVOR(constraints, **params), data, t, 3) for t in (1, 2))
                ratios.append((peer.fit / one.fit, peer.fit / two.fit, peer.predict / one.predict))
                row(
                    *(name, set_name, f"{width:g}", f"{C:g}"),
                    *(f"{'>' * int(peer.capped)}{peer.fit:.1f}", f"{one.fit:.2f}"),
                    *(f"{ratio:.0f}x" for ratio in ratios[-1]),
                    *(f"{one.mae:.4f}", f"{peer.mae:.4f}", f"{one.model.gap_:.0e}"),
                )
        means = (f"**{mean:.0f}x**" for mean in gmean(ratios, nan_policy="omit"))
        row(name, "geometric mean", *[""] * 4, *means, *[""] * 3)


def small(arguments):
    header("set", "rows", "C", "IMC ms", "faster peer", "EXC ms", "peer")
    for name, C in product(("pyrimidines", "machine_cpu", "boston"), (1, 10, 100)):
        data = first_split(name)
        params = {"C": C, "gamma": 1 / data[0].shape[1]}
        models = [SVOR(), REDSVM(), ChuSVOR(), SVOR("explicit"), ChuSVOR(constraints="explicit")]
        ms = [1e3 * measure(model.set_params(**params), data, repeats=9).fit for model in models]
        row(name, len(data[1]), C, *(f"{t:.2f}" for t in (ms[0], min(ms[1:3]), *ms[3:])))


def linear(arguments):
    data = first_split("ohsumed", train_size=15_000, grouped=False)
    peer = measure_capped(peer_for("implicit", kernel="linear"), data, arguments.cap)
    header("threads", "peer s", "ours s", "ratio", "MAE", "peer's", "gap")
    for threads in (1, 2):
        ours = measure(SVOR(kernel="linear"), data, threads, 3)
        row(
            *(
                threads,
                f"{'>' * int(peer.capped)}{peer.fit:.1f}",
                f"{ours.fit:.2f}",
                f"{peer.fit / ours.fit:.0f}x",
            ),
            *(f"{ours.mae:.4f}", f"{peer.mae:.4f}", f"{ours.model.gap_:.0e}"),
        )


def path_errors(X, y, train, held_out, points):
    with threadpool_limits(1):
        fit = SVOR().fit_path(X[train], y[train])
        return [np.abs(fit(**point).predict(X[held_out]) - y[held_out]).mean() for point in points]


def grid(arguments):
    X, y, X_test, y_test = first_split("california", train_size=2000)
    axes = {"gamma": GAMMAS, "C": [0.01, 0.1, 1, 10, 100]}
    points = sorted(ParameterGrid(axes), key=lambda point: (point["gamma"], point["C"]))
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))

    def by_path(cores):
        errors = Parallel(cores)(delayed(path_errors)(X, y, *fold, points) for fold in folds)
        return SVOR(**points[np.mean(errors, axis=0).argmin()]).fit(X, y)

    def by_search(model):
        search = GridSearchCV(model, axes, scoring="neg_mean_absolute_error", cv=folds, n_jobs=2)
        return search.fit(X, y).best_estimator_

    for cores in (1, 2):  # so that no side pays for starting its workers
        Parallel(cores)(delayed(path_errors)(X, y, *fold, points[:1]) for fold in folds)
    searches = {
        "`fit_path`, two cores": timed(lambda: by_path(2)),
        "`fit_path`, one core": timed(lambda: by_path(1)),
        "`GridSearchCV(SVOR)`, two cores": timed(lambda: by_search(SVOR())),
        "`GridSearchCV(REDSVM)`, two cores": (peer := timed(lambda: by_search(REDSVM()))),
    }
    header("search", "seconds", "ratio", "gamma", "C", "test MAE")
    for name, (seconds, best) in searches.items():
        mae = np.abs(best.predict(X_test) - y_test).mean()
        row(name, f"{seconds:.1f}", f"{peer[0] / seconds:.0f}x", best.gamma, best.C, f"{mae:.4f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fits, small, linear, grid)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--cap", type=float, default=20, help="seconds that a peer's fit may take")
    parser.add_argument("--widths", type=float, nargs="+", default=[0.25, 1], help="gamma times d")
    parser.add_argument("--C", type=float, nargs="+", default=[1, 10, 100])
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
