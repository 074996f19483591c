"""What the results support, in a few sentences. The first is the headline."""

from __future__ import annotations

import pandas as pd

from ordbench.records import Status
from ordbench.report.across import Ranking
from ordbench.report.formatting import counted, listed, number, p_value
from ordbench.report.significance import ALPHA
from ordbench.report.study import Study

FEW_SPLITS = 5


def conclude(study: Study, metric: str, cells: pd.DataFrame, ranking: Ranking | None) -> list[str]:
    if ranking is None:
        return [f"No two solvers have complete results in {metric} to compare.", *flaws(study)]
    if len(ranking.losses) == 1:
        findings = _on_one_dataset(metric, cells, ranking.losses.index[0])
    else:
        findings = [
            _leader(metric, ranking),
            *_across_tests(ranking),
            _within_tests(cells, ranking),
        ]
    return [
        *findings,
        *_few_splits(cells),
        *_costs(study, ranking),
        *_left_out(study, ranking),
        *flaws(study),
    ]


def _on_one_dataset(metric: str, cells: pd.DataFrame, dataset: str) -> list[str]:
    row = cells.loc[dataset]
    best = row[row["best"]]
    verb = "has" if len(best) == 1 else "share"
    value = number(best["mean"].iloc[0])
    findings = [f"{listed(list(best.index))} {verb} the best {metric} on {dataset}: {value}."]
    if best["splits"].iloc[0] == 1:
        return [*findings, "With one split, no difference can be tested."]
    for chosen, verdict in (
        (row["p"] < ALPHA, "Significantly worse"),
        (row["contender"], "Not significantly worse"),
    ):
        if chosen.any():
            findings.append(f"{verdict}: {listed(list(row.index[chosen]))}.")
    return findings


def _leader(metric: str, ranking: Ranking) -> str:
    ranks = ranking.mean_ranks
    leaders = list(ranks.index[ranks == ranks.iloc[0]])
    return (
        f"{listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank in"
        f" {metric}: {ranks.iloc[0]:.2f} among {len(ranks):,} solvers on"
        f" {counted(len(ranking.losses), 'data set')}."
    )


def _across_tests(ranking: Ranking) -> list[str]:
    count, solvers = ranking.losses.shape
    need = f"telling {solvers:,} solvers apart takes at least {ranking.datasets_needed}"
    if not ranking.testable:
        return [f"With {count} data sets, a test across data sets has no power: {need}."]
    findings = []
    if ranking.friedman is not None:
        statistic, p = ranking.friedman
        verdict = "that the solvers differ" if p < ALPHA else "no difference among the solvers"
        findings.append(
            f"Friedman's test finds {verdict} (chi-squared {statistic:.2f}, p = {p_value(p)})."
        )
    if count < ranking.datasets_needed:
        return [*findings, f"With {count} data sets, the pairwise tests have no power: {need}."]
    leader = ranking.mean_ranks.index[0]
    pairs = ranking.pairs[ranking.pairs["first"] == leader]
    for chosen, verdict in (
        (pairs["significant"], "differs significantly from"),
        (~pairs["significant"], "cannot be told apart from"),
    ):
        if chosen.any():
            rivals = listed(list(pairs.loc[chosen, "second"]))
            findings.append(f"By Holm-corrected Wilcoxon tests, {leader} {verdict} {rivals}.")
    return findings


def _within_tests(cells: pd.DataFrame, ranking: Ranking) -> str:
    leader = ranking.mean_ranks.index[0]
    own = cells.xs(leader, level="solver").loc[ranking.losses.index]
    text = f"{leader} is best on {own['best'].sum()} of these data sets"
    if own["p"].notna().any():
        text += f", and significantly worse than the best on {(own['p'] < ALPHA).sum() or 'none'}"
    return text + "."


def _few_splits(cells: pd.DataFrame) -> list[str]:
    fewest = cells.loc[cells["contender"], "splits"].min()
    if not fewest < FEW_SPLITS:
        return []
    return [f"With {fewest} splits, a test within a data set misses even large differences."]


def _costs(study: Study, ranking: Ranking) -> list[str]:
    leader = ranking.mean_ranks.index[0]
    findings = []
    for metric, least, quantity in (
        ("fit_seconds", "is the fastest to fit", "time"),
        ("model_size", "has the smallest models", "size"),
    ):
        means = study.cells(metric)["mean"].unstack("solver").reindex_like(ranking.losses)
        means = means.loc[:, (means > 0).all()]
        if leader not in means or means.shape[1] < 2:
            continue
        # The geometric mean, so that the largest data set does not decide alone.
        ratios = (means.rdiv(means[leader], axis=0) ** (1 / len(means))).prod()
        text = f"{ratios.idxmax()} {least}"
        if ratios.idxmax() != leader:
            text += f"; {leader} takes {number(ratios.max(), 1)} times the {quantity}"
        findings.append(text + ".")
    return findings


def _left_out(study: Study, ranking: Ranking) -> list[str]:
    solvers = [name for name in study.solvers if name not in ranking.losses.columns]
    datasets = [name for name in study.datasets if name not in ranking.losses.index]
    ranked_sources = study.runs.loc[study.runs["dataset"].isin(ranking.losses.index), "source"]
    repeats = set(study.runs.loc[study.runs["source"].isin(ranked_sources), "dataset"])
    reasons = {
        "for missing results": solvers + [name for name in datasets if name not in repeats],
        "as other splits of the same data": [name for name in datasets if name in repeats],
    }
    return [f"Not ranked, {why}: {listed(names)}." for why, names in reasons.items() if names]


def flaws(study: Study) -> list[str]:
    counts = study.runs["status"].value_counts()
    words = {
        Status.FAILED: "failed",
        Status.TIMEOUT: "timed out",
        Status.INCOMPLETE: "lacked some splits",
        Status.STALE: "went stale",
        Status.UNCONVERGED: "did not converge",
    }
    parts = [f"{counts[status]:,} {word}" for status, word in words.items() if status in counts]
    return [f"Of {counted(len(study.runs), 'run')}, {listed(parts)}."] if parts else []
