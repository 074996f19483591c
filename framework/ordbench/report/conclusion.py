"""What the results support, in a few sentences. The first is the headline."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ordbench.report import pairs, significance
from ordbench.report.across import Ranking
from ordbench.report.analysis import Analysis
from ordbench.report.formatting import chance, counted, interval, listed, number, p_value, percent
from ordbench.report.significance import ALPHA
from ordbench.report.study import WALL_TIMES
from ordbench.report.within import Row

FEW_SPLITS = 5


def findings(analysis: Analysis, *, tested: bool) -> list[str]:
    """Who leads in this metric, how surely, and where that is beside published methods."""
    ranking, phrase = analysis.ranking, analysis.measure.phrase
    published = analysis.published.findings(analysis.against)
    if ranking is None:
        nothing = f"No two solvers have comparable results in {phrase}."
        return (published or [nothing]) + (_evidence(analysis) if tested else [])
    if len(ranking.losses) == 1:
        row = analysis.cells.loc[dataset := ranking.losses.index[0]]
        best = row[row["best"]]
        what = f"{phrase} on {dataset}: {number(best['mean'].iloc[0])}"
        leaders = list(best.index)
    else:
        ranks = ranking.mean_ranks
        what = (
            f"mean rank in {phrase}: {ranks.iloc[0]:.2f} among {len(ranks):,} solvers on"
            f" {counted(len(ranking.losses), 'data set')}"
        )
        leaders = list(ranks.index[ranks == ranks.iloc[0]])
    headline = f"{listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best {what}."
    if analysis.metric in WALL_TIMES and analysis.study.disturbed:
        headline = f"By disturbed times, which are not to be trusted, {headline}"
    return [headline, *(_evidence(analysis) if tested else []), *published]


def _evidence(analysis: Analysis) -> list[str]:
    """How large the lead is, how sure, and what more would settle it."""
    if analysis.against is not None:
        return list(_against(analysis, analysis.against))
    if (ranking := analysis.ranking) is None:
        return []
    if len(ranking.losses) == 1:
        return list(_on_one_dataset(analysis, analysis.rows[ranking.losses.index[0]]))
    return [*_across(analysis, ranking), *_within(analysis, ranking)]


def _against(analysis: Analysis, solver: str) -> Iterator[str]:
    if (found := analysis.pairs) is None:
        yield f"{solver} has no comparable result in {analysis.metric} beside a rival's to test."
        return
    row = analysis.rows[analysis.only_dataset] if analysis.only_dataset else None
    if row and row.losses.shape[1] == 1:
        yield "With one split, no difference can be tested."
        return
    test = f"corrected t-tests on {row.dataset}" if row else "Wilcoxon tests across data sets"
    yield (
        f"By {test}, with Holm's correction over {counted(len(found), 'rival')}, {solver}"
        f" {_verdicts(found)}."
    )
    closest = found.loc[found["lead"].idxmin()]
    if not row and (ranked := found[found["second"] == analysis.strongest_rival(solver)]).size:
        closest = ranked.iloc[0]
    yield _lead(analysis, closest, "splits" if row else "data sets")
    yield from _to_settle(found, len(found), row)
    if not row:
        yield from _underlines(analysis)
    if untested := [n for n in analysis.study.solvers if n not in {solver, *found["second"]}]:
        yield f"Too few results beside those of {solver} for this test: {listed(untested)}."


def _on_one_dataset(analysis: Analysis, row: Row) -> Iterator[str]:
    if row.losses.shape[1] == 1:
        yield "With one split, no difference can be tested."
        return
    cells = analysis.cells.loc[row.dataset]
    for chosen, verdict in (
        (cells["p"] < ALPHA, "Significantly worse"),
        (cells["contender"], "Not significantly worse"),
        (cells["untested"], "Worse by the same amount on every split, which no test can judge"),
    ):
        if chosen.any():
            yield f"{verdict}: {listed(cells.index[chosen])}."
    found = pairs.on_dataset(row, cells["best"].idxmax(), analysis.margin)
    yield _lead(analysis, found.loc[found["lead"].idxmin()], "splits")
    found["significant"] = found["second"].map(cells["p"] < ALPHA)
    yield from _to_settle(found, math.comb(len(row.solvers), 2), row)
    if row.losses.shape[1] < FEW_SPLITS and cells["contender"].any():
        yield f"With {row.losses.shape[1]} splits, a test misses even large differences."


def _across(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    datasets, solvers = ranking.losses.shape
    leader, comparisons = ranking.mean_ranks.index[0], math.comb(solvers, 2)
    own = analysis.all_pairs.head(solvers - 1)
    yield _lead(analysis, own.iloc[0], "data sets")
    if ranking.friedman is not None:
        statistic, p = ranking.friedman
        verdict = "that the solvers differ" if p < ALPHA else "no difference among the solvers"
        yield f"Friedman's test finds {verdict} (chi-squared {statistic:.2f}, p = {p_value(p)})."
    if datasets >= ranking.datasets_needed:
        yield f"By Holm-corrected Wilcoxon tests of every pair, {leader} {_verdicts(own)}."
        yield from _to_settle(own, comparisons, None)
    else:
        shared = f"with the correction for {comparisons:,} pairs " * (comparisons > 1)
        yield (
            f"On {datasets} data sets not even a clean sweep is significant: {shared}that takes"
            f" {ranking.datasets_needed}, so {ranking.datasets_needed - datasets} more."
        )
    needed = significance.datasets_needed(solvers - 1)
    if needed < ranking.datasets_needed and not own["significant"].all():
        yield (
            "To test a solver that you chose before seeing the results, give --against: that"
            f" corrects over {solvers - 1} rivals, and a sweep of {needed} data sets is enough."
        )


def _within(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    leader, cells = ranking.mean_ranks.index[0], analysis.cells.loc[ranking.losses.index]
    own = cells.xs(leader, level="solver")
    alone = int((own["best"] & (cells["best"].groupby("dataset").sum() == 1)).sum())
    text = f"{leader} is best on {alone or 'none'} of these data sets"
    if tied := own["best"].sum() - alone:
        text += f", tied for best on {tied}"
    if own["p"].notna().any():
        text += f", and significantly worse than the best on {(own['p'] < ALPHA).sum() or 'none'}"
    yield text + "."
    yield from _underlines(analysis)


def _underlines(analysis: Analysis) -> Iterator[str]:
    """If most cells are underlined, the widest difference among them."""
    cells = analysis.marked
    tested, unsettled = analysis.cells["p"].count(), cells[cells["contender"]]
    if not 0 < tested < 2 * len(unsettled):
        return
    solvers = cells.index.get_level_values("solver")
    marks = cells[solvers == analysis.against] if analysis.against else cells[cells["best"]]
    marks = marks.reset_index("solver").groupby("dataset").first()
    gaps = unsettled["mean"].sub(marks["mean"], level="dataset").abs()
    sizes = unsettled["mean"].abs().add(marks["mean"].abs(), level="dataset")
    dataset, solver = (gaps / sizes).fillna(0).idxmax()
    row, (other, score) = analysis.rows[dataset], marks.loc[dataset, ["solver", "mean"]]
    comparisons = len(row.solvers) - 1 if analysis.against else math.comb(len(row.solvers), 2)
    count = _splits_for(row, solver, other, comparisons)
    yield (
        f"An underline is no sign of equality: tests on single data sets leave {len(unsettled):,}"
        f" differences open, among them {number(cells.loc[(dataset, solver), 'mean'])} for {solver}"
        f" against {number(score)} on {dataset}, over {row.losses.shape[1]} splits."
    ) + f" About {count} splits (protocol.repeats) would settle that one." * bool(count)


def _splits_for(row: Row, first: str, second: str, comparisons: int) -> int | None:
    leads = row.losses[row.solvers.index(second)] - row.losses[row.solvers.index(first)]
    return significance.splits_to_settle(leads, row.test_to_train, comparisons)


def _verdicts(found: pd.DataFrame) -> str:
    ahead, sure = found["lead"] > 0, found["significant"]
    ahead |= ~(found["lead"] < 0) & (found["wins"] > found["losses"])
    verdicts = {
        "is significantly better than": sure & ahead,
        "is significantly worse than": sure & ~ahead,
        "cannot be told apart from": ~sure & found["p"].notna(),
        "cannot be tested, as the difference never varies, against": found["p"].isna(),
    }
    parts = [
        f"{words} {listed(found.loc[own, 'second'])}"
        for words, own in verdicts.items()
        if own.any()
    ]
    return ", and ".join(parts)


def _lead(analysis: Analysis, pair: Any, units: str) -> str:
    count = pair["wins"] + pair["ties"] + pair["losses"]
    if pair["ties"] == count:
        return f"{pair['first']} and {pair['second']} score the same on all {count} {units}."
    side = 1 if pair["lead"] >= 0 else -1
    text = (
        f"{pair['first']} {'leads' if side > 0 else 'trails'} its strongest rival,"
        f" {pair['second']}, by {number(abs(pair['lead']), 2)}"
    )
    if not math.isnan(pair["low"]):
        ends = interval(*sorted([side * pair["low"], side * pair["high"]]))
        text += f" ({pair['confidence']:.0%} interval {ends})"
    # Across data sets the share is an estimate of its own, which near a draw may point either way.
    if 0 < side * pair["relative_lead"] < math.inf:
        text += f", or {percent(abs(pair['relative_lead']))} of that rival's score"
    text += f". It wins on {pair['wins']} of {count} {units}"
    text += f", with {counted(pair['ties'], 'tie')}" if pair["ties"] else ""
    if not math.isnan(pair["p_equal"]):
        text += (
            f". The chance that the two are practically equal, within {100 * analysis.margin:g}%,"
            f" is {chance(pair['p_equal'])}"
        )
    return text + "."


def _to_settle(found: pd.DataFrame, comparisons: int, row: Row | None) -> Iterator[str]:
    """An estimate for each open difference, if it stays as large and as noisy as it is."""
    counts: dict[str, int | None] = {}
    for pair in found[~found["significant"] & found["p"].notna()].itertuples():
        if not pair.wins + pair.losses:
            continue
        if row:
            count = _splits_for(row, pair.first, pair.second, comparisons)
        else:
            datasets = pair.wins + pair.ties + pair.losses
            count = significance.datasets_to_settle(datasets, pair.p, comparisons)
        counts[pair.second] = count
    if near := [f"{count} for {rival}" for rival, count in counts.items() if count]:
        units = "splits" if row else "data sets"
        yield f"If the open differences held, the {units} needed would be about {listed(near)}."
    if far := [rival for rival, count in counts.items() if not count]:
        more = "more splits" if row else "a few more data sets"
        yield f"The difference from {listed(far)} is too small beside its noise for {more} to show."
