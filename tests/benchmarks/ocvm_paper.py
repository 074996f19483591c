"""Print a report's figures beside those of the OCVM paper: ocvm_paper.py REPORT_FOLDER

The errors are the report's published ones. The times are from Table 2 of Gu, Wang and Li,
"Ordinal-Class Core Vector Machine". Being of another machine, they are in no report.
"""

import sys
from pathlib import Path

import pandas as pd

METHODS = {
    "svor_exc": "EXC(H)",
    "svor_imc": "IMC(H)",
    "sphere_exc": "EXC(R)",
    "sphere_imc": "IMC(R)",
    "ocvm": "OCVM",
    "ocvm_coreset": "OCVM",
}
SECONDS = {
    "pyrimidines": [0.06, 0.12, 0.03, 0.10, 0.10],
    "machine_cpu": [0.18, 0.50, 0.14, 0.46, 0.20],
    "boston": [0.32, 0.70, 0.39, 0.82, 0.57],
    "abalone": [11.84, 22.71, 13.15, 19.33, 8.98],
    "bank": [106.70, 201.93, 143.19, 295.23, 16.74],
    "computer": [149.10, 356.54, 193.67, 389.41, 19.34],
    "california": [178.27, 412.17, 223.76, 498.46, 24.85],
    "census": [256.76, 498.17, 321.56, 732.12, 26.66],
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


def main(folder):
    cells = pd.read_csv(Path(folder, "summary.csv")).set_index(["metric", "dataset", "solver"])
    published = pd.read_csv(Path(folder, "published.csv"))
    tables = {
        metric: own.pivot(index="dataset", columns="method", values="mean")
        for metric, own in published.groupby("metric")
    }
    tables["fit_seconds"] = pd.DataFrame(SECONDS, list(dict.fromkeys(METHODS.values()))).T
    for metric, table in tables.items():
        print(f"\n{metric}\n\n| Data set | {' | '.join(f'`{name}`' for name in METHODS)} |")
        print("|---|" + "--:|" * len(METHODS))
        for dataset in published["dataset"].unique():
            texts = [
                beside(metric, cells.loc[key], table.loc[dataset, method])
                if key in cells.index
                else "not run"
                for solver, method in METHODS.items()
                for key in [(metric, dataset, solver)]
            ]
            print(f"| {dataset} | {' | '.join(texts)} |")


if __name__ == "__main__":
    main(sys.argv[1])
