"""What an archive tells its reader: how to open it, the commands and the versions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from importlib.metadata import packages_distributions, version

from ordbench.export.layout import Layout
from ordbench.records import RunRecord
from ordbench.report.comparison import compare
from ordbench.report.markdown import escape

README = """\
# {title}

{count} of a study made with ordbench. In this folder:

```sh
ordbench report --out report   # tables, tests and figures
ordbench ui                    # the runs in MLflow
sh repeat.sh                   # computes only what is missing or has changed
```

`requirements.txt` has the versions that were used. With others, the runs are computed again.
`repeat.sh` runs the plugin files here, and a saved model is a pickle: use them only if you trust
their author.
"""
SCRIPT = """\
#!/bin/sh
cd "$(dirname "$0")" || exit
export MLFLOW_TRACKING_URI=sqlite:///mlflow.db
failed=0
{}
exit $failed
"""


def texts(runs: Sequence[RunRecord], layout: Layout, with_data: bool) -> dict[str, str]:
    """Each file's text."""
    counting = [cell.run for cell in compare(runs).cells]
    count = f"{len(counting)} run{'s' * (len(counting) > 1)}"
    readme = README.format(title=escape(runs[0].experiment), count=count)
    if layout.data:
        digests = {f.path: f.version for run in counting for f in run.watched if f.names is None}
        readme += (
            f"\nThe data is {'not ' * (not with_data)}included. The commands read it here:\n\n"
        )
        for place in map(str, layout.data.values()):
            check = f" (its SHA-256 starts with {digests[place]})" if place in digests else ""
            readme += f"- {escape(place)}{check}\n"
    commands = [
        f"{run.command} || failed=1"
        if run.command
        else f"# Made by run_study, of Python objects: {' '.join(run.name.split())}"
        for run in counting
    ]
    return {
        "README.md": readme,
        "repeat.sh": SCRIPT.format("\n".join(commands)),
        "requirements.txt": _requirements(counting, layout.installed),
    }


def _requirements(runs: Sequence[RunRecord], installed: Collection[str]) -> str:
    """The latest run's version of each, with the others beside it."""
    used: dict[str, dict[str, None]] = {}
    for run in sorted(runs, key=lambda run: -run.asked):
        for name, number in run.versions.items():
            used.setdefault(name, {})[number.partition("+")[0]] = None
    owners = packages_distributions() if installed else {}
    for name in (name for package in installed for name in owners.get(package, ())):
        used.setdefault(name, {version(name): None})
    lines = []
    for name, (latest, *others) in used.items():
        # pip would look for the name ordbench in a public index.
        line = f"# {name} {latest}" if name in ("python", "ordbench") else f"{name}=={latest}"
        lines.append(line + (f"  # some runs used {', '.join(others)}" if others else ""))
    return "\n".join([*sorted(lines), ""])
