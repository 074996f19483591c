"""What the report's tables say."""

from __future__ import annotations

import pandas as pd

from ordbench.records import Status
from ordbench.report import formatting
from ordbench.report.across import Ranking
from ordbench.report.significance import ALPHA
from ordbench.report.study import Study
from ordbench.report.table import Entry, Table

MOST_PAIRS = 45


def metric_table(study: Study, metric: str, cells: pd.DataFrame, ranking: Ranking | None) -> Table:
    """Data sets by solvers. `cells` come from `compare_within`."""
    runs = study.runs
    entries = {
        (dataset, solver): Entry(formatting.empty_cell_text(status), flawed=True)
        for dataset, solver, status in runs.loc[
            runs["status"] != Status.FINISHED, ["dataset", "solver", "status"]
        ].itertuples(index=False)
    }
    for cell in cells.itertuples():
        flawed = cell.status != Status.FINISHED
        entries[cell.Index] = Entry(formatting.cell_text(cell), cell.best, cell.contender, flawed)
    tasks = study.values(metric)["task"].unique()
    absent = Entry(formatting.ABSENT)
    rows = [
        [Entry(dataset), *(entries.get((dataset, solver), absent) for solver in study.solvers)]
        for dataset in runs.loc[runs["task"].isin(tasks), "dataset"].unique()
    ]
    direction = {1: " (lower is better)", -1: " (higher is better)", 0: ""}[study.sign(metric)]
    notes = [_how_to_read(cells), *formatting.legend([entry.text for entry in entries.values()])]
    footer = []
    if ranking is not None and len(ranking.losses) > 1:
        footer = [[Entry("Mean rank"), *(_rank_entry(ranking, name) for name in study.solvers)]]
        if len(ranking.losses) < len(rows):
            notes.append(f"Ranks are over {formatting.listed(list(ranking.losses.index))}.")
    return Table(f"{metric}{direction}", ["Data set", *study.solvers], rows, footer, notes)


def _how_to_read(cells: pd.DataFrame) -> str:
    counts = cells.groupby("dataset")["splits"].max()
    fewest, most = counts.min(), counts.max()
    text = f"Mean ± standard deviation over {f'{fewest} to ' * int(fewest < most)}{most} splits."
    if most == 1:
        text = "One split, so no deviation and no test."
    if cells["best"].any():
        text += " Bold: the best."
    if cells["p"].notna().any():
        text += (
            " Underlined: not significantly worse than the best (corrected resampled t-test,"
            f" Holm's correction within the row, level {ALPHA})."
        )
    return text


def _rank_entry(ranking: Ranking, solver: str) -> Entry:
    if solver not in ranking.mean_ranks:
        return Entry(formatting.ABSENT)
    rank = ranking.mean_ranks[solver]
    return Entry(f"{rank:.2f}", best=rank == ranking.mean_ranks.iloc[0])


def pairs_table(metric: str, ranking: Ranking) -> Table:
    rows = [
        [
            Entry(pair.first),
            Entry(pair.second),
            Entry(f"{pair.wins} / {pair.ties} / {pair.losses}"),
            Entry(formatting.p_value(pair.p)),
            Entry(formatting.p_value(pair.p_holm), best=pair.significant),
        ]
        for pair in ranking.pairs.head(MOST_PAIRS).itertuples()
    ]
    notes = [f"Two-sided signed-rank tests over data sets. Bold: significant at level {ALPHA}."]
    if len(ranking.pairs) > MOST_PAIRS:
        notes.append(f"The first {MOST_PAIRS} of {len(ranking.pairs):,} pairs; see pairs.csv.")
    header = ["Solver", "Against", "Wins / ties / losses", "p", "p (Holm)"]
    return Table(f"Wilcoxon tests of {metric}", header, rows, notes=notes, text_columns=2)


def flaws_table(study: Study) -> Table:
    flawed = study.runs.loc[
        study.runs["status"] != Status.FINISHED, ["dataset", "solver", "status", "detail"]
    ]
    rows = [[Entry(str(text)) for text in run] for run in flawed.itertuples(index=False)]
    header = ["Data set", "Solver", "Status", "Cause"]
    return Table("Runs that need attention", header, rows, text_columns=len(header))
