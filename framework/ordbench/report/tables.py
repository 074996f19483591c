"""What the tables of results say."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ordbench.records import Status
from ordbench.report import formatting
from ordbench.report.across import Ranking
from ordbench.report.analysis import Analysis
from ordbench.report.caveats import flawed_runs
from ordbench.report.comparison import Cell
from ordbench.report.significance import ALPHA
from ordbench.report.study import Study
from ordbench.report.table import Entry, Table, table_of_words

MOST_PAIRS = 45
SIZES = ["Wins / ties / losses", "Lead", "Interval", "Relative"]
CHANCES = ["Better", "Equal", "Worse"]


def metric_table(analysis: Analysis) -> Table:
    """Data sets by solvers, and then by published methods."""
    study, cells, published = analysis.study, analysis.marked, analysis.published
    runs = study.runs
    entries = {
        (run.dataset, run.solver): Entry(formatting.empty_cell_text(run.status), flawed=True)
        for run in runs[runs["status"] != Status.FINISHED].itertuples()
    }
    for cell in cells.itertuples():
        flawed = cell.status != Status.FINISHED or cell.disturbed
        entries[cell.Index] = Entry(formatting.cell_text(cell), cell.best, cell.contender, flawed)
    notes = [analysis.measure.meaning, _how_to_read(cells, analysis.against)]
    notes += formatting.legend([entry.text for entry in entries.values()])
    for score in published.scores.itertuples():
        text = formatting.mean_and_deviation(score.mean, score.std)
        entries[score.dataset, score.column] = Entry(text, published=True)
    columns, absent = [*study.solvers, *published.columns], Entry(formatting.ABSENT)
    tasks = study.values(analysis.metric)["task"].unique()
    fitting = set(runs.loc[runs["task"].isin(tasks), "dataset"])
    rows = [
        [Entry(dataset), *(entries.get((dataset, column), absent) for column in columns)]
        for dataset in study.datasets
        if dataset in fitting
    ]
    if any(entry is absent for row in rows for entry in row[: 1 + len(study.solvers)]):
        notes.append(f"{formatting.ABSENT} not run, or the solver gives no such figure.")
    footer = []
    for name, ranking in (
        ("Mean rank", analysis.ranking),
        ("Rank with published", published.ranking),
    ):
        if ranking is not None and (len(ranking.losses) > 1 or ranking is published.ranking):
            footer.append([Entry(name), *(_rank_entry(ranking, column) for column in columns)])
            if len(ranking.losses) < len(rows):
                notes.append(f"{name}: over {formatting.listed(ranking.losses.index)}.")
    if published.columns:
        notes.append(f"Published figures, in italics, are in no test. Source: {published.credit}.")
    direction = {1: ", lower is better", -1: ", higher is better", 0: ""}
    title = analysis.measure.title + direction[study.sign(analysis.metric)]
    return Table(
        title, ["Data set", *columns], rows, footer, [*filter(None, notes)], 1, analysis.metric
    )


def _how_to_read(cells: pd.DataFrame, against: str | None) -> str:
    counts = cells.groupby("dataset")["splits"].max()
    text = f"Mean ± standard deviation over {formatting.span(counts)} splits."
    if counts.max() == 1:
        text = "One split, so no deviation and no test."
    if cells["best"].any():
        text += " Bold: the best."
    if cells["p"].notna().any():
        verdict = f"different from {against}" if against else "worse than the best"
        text += (
            f" Underlined: not significantly {verdict} (cautious corrected resampled t-test,"
            f" level {ALPHA} for the whole row)."
        )
    return text


def _rank_entry(ranking: Ranking, solver: str) -> Entry:
    if solver not in ranking.mean_ranks:
        return Entry(formatting.ABSENT)
    rank = ranking.mean_ranks[solver]
    return Entry(f"{rank:.2f}", best=rank == ranking.mean_ranks.iloc[0])


def pairs_table(analysis: Analysis, pairs: pd.DataFrame) -> Table:
    """Across data sets: every pair, or with `against` that solver's."""
    measure, against = analysis.measure, analysis.against
    shown = pairs if against else pairs.head(MOST_PAIRS)
    notes = [
        "Two-sided Wilcoxon signed-rank tests over data sets, with Holm's correction over"
        f" {formatting.counted(len(pairs), 'pair')}. The lead is Hodges and Lehmann's estimate,"
        " and the relative lead is the median over data sets.",
        _how_to_read_pairs(analysis),
    ]
    if len(pairs) > len(shown):
        notes.append(f"These are the first {len(shown)} pairs; pairs.csv has all.")
    if against:
        title, header = f"{against} against each rival in {measure.phrase}", ["Rival"]
        rows = [
            [Entry(pair.second), *_pair_entries(pair, pair.p_holm)] for pair in shown.itertuples()
        ]
    else:
        title, header = f"Each pair of solvers in {measure.phrase}", ["Solver", "Rival"]
        rows = [
            [Entry(p.first), Entry(p.second), *_pair_entries(p, p.p_holm)]
            for p in shown.itertuples()
        ]
    columns = [*header, *SIZES, "p", "p (Holm)", *CHANCES]
    return Table(title, columns, rows, [], notes, len(header), f"{measure.name}-pairs")


def rivals_table(analysis: Analysis) -> Table:
    """`against` and each rival on each data set."""
    rows = [
        [Entry(dataset), Entry(pair.second), *_pair_entries(pair, pair.p_adjusted)]
        for dataset in analysis.study.datasets
        if dataset in analysis.rivals_within
        for pair in analysis.rivals_within[dataset].itertuples()
    ]
    notes = [
        "Two-sided corrected resampled t-tests over splits. The adjusted p and the interval allow"
        " more for the overlap of splits, and that p has Holm's correction over the rivals."
        " A difference that is the same on every split cannot be tested.",
        _how_to_read_pairs(analysis),
    ]
    title = f"{analysis.against} on each data set in {analysis.measure.phrase}"
    header = ["Data set", "Rival", *SIZES, "p", "p (adjusted)", *CHANCES]
    return Table(title, header, rows, [], notes, 2, f"{analysis.metric}-by-data-set")


def _how_to_read_pairs(analysis: Analysis) -> str:
    return (
        f"A positive lead favours {analysis.against or 'the first solver'}. The relative"
        " lead is a share of the rival's score. Intervals are at"
        f" {1 - ALPHA:.0%} unless they say otherwise, each for its own pair. Bold: significant at"
        f" level {ALPHA}. Better, equal and worse are Bayesian chances, with no correction, where"
        f" equal means within {100 * analysis.margin:g}% of the score."
    )


def _pair_entries(pair: Any, corrected: float) -> list[Entry]:
    level = f" ({pair.confidence:.0%})" if pair.confidence < 1 - ALPHA else ""
    return [
        Entry(f"{pair.wins} / {pair.ties} / {pair.losses}"),
        Entry(formatting.number(pair.lead, 2)),
        Entry(formatting.interval(pair.low, pair.high) + level),
        Entry(formatting.percent(pair.relative_lead)),
        Entry(formatting.p_value(pair.p)),
        Entry(formatting.p_value(corrected), best=pair.significant),
        *(Entry(formatting.chance(p)) for p in (pair.p_better, pair.p_equal, pair.p_worse)),
    ]


def flaws_table(study: Study, cells: Iterable[Cell]) -> Table:
    flawed = flawed_runs(study)[["dataset", "solver", "status", "detail"]]
    rows = [list(map(str, run)) for run in flawed.itertuples(index=False)]
    for cell in cells:
        splits = cell.run.finished
        warnings = [text for split in splits for text in split.warnings]
        notes = {"warned": warnings[0]} if warnings else {}
        notes |= {
            f"no {name}": why for split in splits for name, why in split.metric_errors.items()
        }
        if cell.status == Status.FINISHED and cell.detail:
            notes["added splits are missing"] = cell.detail
        rows += [[cell.dataset, cell.solver, *note] for note in notes.items()]
    header = ["Data set", "Solver", "Status", "Cause"]
    return table_of_words("Runs that need attention", "flawed-runs", header, rows)
