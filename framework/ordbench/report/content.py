"""All that a report says in words and tables, whatever the format."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from ordbench.records import RunRecord
from ordbench.report import caveats, conclusion, methods, tables
from ordbench.report.analysis import Analysis
from ordbench.report.choice import Choice, choose
from ordbench.report.commands import as_sweeps
from ordbench.report.costs import cost_findings, unlike_machines
from ordbench.report.document import Block, Bullets, Commands, Document, Section
from ordbench.report.formatting import counted, listed
from ordbench.report.measures import Measure
from ordbench.report.method_tables import on_edges
from ordbench.report.published import references_of
from ordbench.report.study import Study
from ordbench.report.table import Table


class Report:
    """`lead` is the analysis that the conclusion rests on, and None if no run has a result.

    `descriptions` spell out the metrics of runs that did not record that.
    """

    def __init__(
        self,
        records: Sequence[RunRecord],
        choice: Choice | None = None,
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        self.choice = choice = choice or Choice()
        chosen = choose(records, choice)
        self.study = study = Study(chosen.comparison.results, chosen.solvers, chosen.datasets)
        places = {name: place for place, name in enumerate(study.datasets)}
        columns = {name: place for place, name in enumerate(study.solvers)}
        self.cells = sorted(
            chosen.comparison.cells, key=lambda cell: (places[cell.dataset], columns[cell.solver])
        )
        self.refresh = as_sweeps(chosen.comparison.refresh)
        experiments = dict.fromkeys(cell.run.experiment for cell in self.cells)
        self.title = f"{listed(experiments)}: {counted(len(self.cells), 'run')}"
        self.references = references_of(self.cells if choice.published else ())
        self._descriptions = dict(descriptions or {}) | {
            name: facts.description
            for cell in self.cells
            for name, facts in cell.run.metrics.items()
            if facts.description
        }
        self.analyses = {
            name: Analysis(
                study, self.measure(name), self.references, chosen.against, choice.margin
            )
            for name in study.metrics
        }
        self.lead = self.analyses.get(study.headline(choice.metric) or "")
        self.flaws = tables.flaws_table(study, self.cells)
        self.findings = self._findings()

    def measure(self, name: str) -> Measure:
        return Measure.of(name, self._descriptions, self.choice.labels)

    @property
    def leading(self) -> list[Table]:
        """The tables that the conclusion rests on."""
        flaws = [self.flaws] if self.flaws.rows else []
        return self._tables(self.lead)[:2] + flaws if self.lead else flaws

    def document(self, figures: Sequence[Block] = ()) -> Document:
        results = [self._section(own) for own in self.analyses.values() if own is not self.lead]
        attention: list[Block] = [self.flaws] if self.flaws.rows else []
        attention += [caveats.TO_REFRESH, Commands(self.refresh)] if self.refresh else []
        sections = [
            self.lead and self._section(self.lead),
            *results,
            Section("Flawed runs", attention),
            Section("Figures", list(figures)),
            methods.methods_section(self.cells, self.lead, self.choice),
        ]
        return Document(self.title, self.findings, [own for own in sections if own and own.blocks])

    def summary(self) -> pd.DataFrame:
        """The numbers behind every table, unrounded: a row for each metric and run."""
        by_metric = {name: analysis.cells for name, analysis in self.analyses.items()}
        cells = pd.concat(by_metric, names=["metric"]).reset_index().drop(columns="untested")
        cells = cells.rename(columns={"p": "p_adjusted", "contender": "not_significantly_worse"})
        added = ["p_adjusted", "disturbed"]
        return cells[[*cells.columns.drop(added), *added]]

    def _findings(self) -> list[str]:
        study, lead = self.study, self.lead
        if lead is None:
            return ["No run has a result.", *caveats.flaws(study)]
        findings = conclusion.findings(lead, tested=True)
        findings += cost_findings(lead, self.cells)
        findings += caveats.not_ranked(study, lead.metric, lead.ranking)
        findings += caveats.unshared_splits(study)
        if self.choice.metric is None:
            findings += caveats.tuned_for_others(self.cells, lead.metric)
        edgy = [
            cell for cell in self.cells if 2 * max(on_edges(cell).values(), default=0) > cell.shared
        ]
        if edgy:
            names = listed((f"{cell.solver} on {cell.dataset}" for cell in edgy), 4)
            findings.append(f"Tuning mostly chose a value on the edge of its search for {names}.")
        return findings + caveats.flaws(study)

    def _section(self, analysis: Analysis) -> Section:
        blocks: list[Block] = [*self._tables(analysis)]
        if analysis is self.lead:
            blocks[1:1] = filter(None, [methods.splitting(self.cells)])
        elif self.study.sign(analysis.metric):
            findings = conclusion.findings(analysis, tested=bool(analysis.against))
            findings += caveats.not_ranked(self.study, analysis.metric, analysis.ranking)
            findings += unlike_machines(self.cells) * analysis.metric.endswith("_seconds")
            blocks.insert(0, Bullets(findings))
        return Section(analysis.measure.title, blocks, analysis.metric)

    def _tables(self, analysis: Analysis) -> list[Table]:
        found = [tables.metric_table(analysis)]
        leads = analysis is self.lead
        if analysis.against is None:
            pairs = analysis.pairs if leads else None
        else:
            pairs = analysis.rivals_across
        if pairs is not None:
            found.append(tables.pairs_table(analysis, pairs))
        if analysis.against and (leads or pairs is None) and analysis.rivals_within:
            found.append(tables.rivals_table(analysis))
        return found
