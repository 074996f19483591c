"""Print a report's figures beside those of the OCVM paper: ocvm_paper.py REPORT/summary.csv

Published values are from Gu, Wang and Li, "Ordinal-Class Core Vector Machine", Tables 2 to 4.
"""

import sys

import pandas as pd

from ordbench_plugins.datasets.published import datasets_of, references

SOLVERS = ["svor_exc", "svor_imc", "sphere_exc", "sphere_imc", "ocvm"]
PUBLISHED = {
    **{
        metric: {
            name: [ref.mean for ref in references("ocvm", name, "", "") if ref.metric == metric]
            for name in datasets_of("ocvm")
        }
        for metric in ("mae", "mze")
    },
    "fit_seconds": {
        "pyrimidines": [0.06, 0.12, 0.03, 0.10, 0.10],
        "machine_cpu": [0.18, 0.50, 0.14, 0.46, 0.20],
        "boston": [0.32, 0.70, 0.39, 0.82, 0.57],
        "abalone": [11.84, 22.71, 13.15, 19.33, 8.98],
        "bank": [106.70, 201.93, 143.19, 295.23, 16.74],
        "computer": [149.10, 356.54, 193.67, 389.41, 19.34],
        "california": [178.27, 412.17, 223.76, 498.46, 24.85],
        "census": [256.76, 498.17, 321.56, 732.12, 26.66],
    },
}


def beside(metric, ours, published):
    """Bold where ours is worse by more than 2% and by more than two of its standard errors."""
    if metric == "fit_seconds":
        return f"{ours['mean']:.2f} / {published:.2f}"
    error = ours["std"] / ours["splits"] ** 0.5 if ours["splits"] > 1 else 0
    spread = f" ± {error:.3f}" if error else ""
    text = f"{ours['mean']:.3f}{spread} / {published:.3f}"
    if not ours["comparable"]:
        text += f" (splits: {ours['splits']})"
    return f"**{text}**" if ours["mean"] - published > max(0.02 * published, 2 * error) else text


def main(path):
    cells = pd.read_csv(path).set_index(["metric", "dataset", "solver"])
    solvers = [*SOLVERS, "ocvm_coreset"]
    for metric, table in PUBLISHED.items():
        print(f"\n{metric}\n\n| Data set | {' | '.join(f'`{name}`' for name in solvers)} |")
        print("|---|" + "--:|" * len(solvers))
        for dataset, row in table.items():
            texts = [
                beside(metric, cells.loc[key], published) if key in cells.index else "not run"
                for solver, published in zip(solvers, [*row, row[-1]], strict=True)
                for key in [(metric, dataset, solver)]
            ]
            print(f"| {dataset} | {' | '.join(texts)} |")


if __name__ == "__main__":
    main(sys.argv[1])
