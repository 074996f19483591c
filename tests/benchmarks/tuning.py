"""tuning=auto against tuning=paper on the OCVM paper's eight data sets, on the same splits.

python tests/benchmarks/tuning.py --seed 1
"""

import argparse

import numpy as np
from joblib import Memory

from ordbench.protocol.fitting import fit
from ordbench.protocol.recipe import Recipe, Tuning
from ordbench.protocol.scoring import gather, predict
from ordbench.protocol.splits import Splitting
from ordbench.registry import discover

SPLITS = {
    "pyrimidines": 20,
    "machine_cpu": 20,
    "boston": 20,
    "abalone": 5,
    "bank": 2,
    "computer": 2,
    "california": 2,
    "census": 2,
}


def measure(solver, dataset, method, rows, seed, index):
    registry = discover()
    data, mae = registry.datasets[dataset].load(), registry.metrics["mae"]
    splitting = Splitting(registry.splitters["auto"], {"repeats": index + 1})
    tuning = Tuning(registry.tuners[method], rows=rows)
    split = splitting.splits(data, seed)[index]
    fitted = fit(
        Recipe(registry.solvers[solver], {}, [mae], splitting, tuning),
        data,
        split.train,
        split.seed,
    )
    outputs, _ = predict(fitted.pipeline, [mae], data, split.test)
    return mae.score(gather(data, split.test, outputs)), fitted.result.measures["tune_fits"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(SPLITS))
    parser.add_argument("--solver", default="svor_imc")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, help="tuning.rows, for both searches")
    parser.add_argument("--keep", help="a folder that keeps the slow paper results between calls")
    arguments = parser.parse_args()
    kept = Memory(arguments.keep, verbose=0).cache(measure)

    print("| Data set | Splits | `paper` MAE | `auto` MAE | Change | `paper` fits | `auto` fits |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    changes = []
    for name in arguments.datasets:
        paper, auto = (
            np.array(
                [
                    run(arguments.solver, name, method, arguments.rows, arguments.seed, i)
                    for i in range(SPLITS[name])
                ]
            )
            for run, method in ((kept, "paper"), (measure, "auto"))
        )
        change = (auto[:, 0] - paper[:, 0]) / paper[:, 0].mean()
        error = change.std(ddof=1) / np.sqrt(len(change))
        changes.append(change.mean())
        print(
            f"| {name} | {len(paper)} | {paper[:, 0].mean():.3f} | {auto[:, 0].mean():.3f} "
            f"| {change.mean():+.1%} ± {error:.1%} | {paper[:, 1].mean():.0f} "
            f"| {auto[:, 1].mean():.0f} |",
            flush=True,
        )
    print(f"| mean | | | | {np.mean(changes):+.1%} | | |")


if __name__ == "__main__":
    main()
