"""`ordbench export`: a study as one archive."""

from __future__ import annotations

import sys
from pathlib import Path

from ordbench.cli.store_options import store_parser


def main(argv: list[str]) -> int:
    parser = store_parser("export")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    parser.add_argument(
        "--data", action="store_true", help="put in your data files, and the models fitted to them"
    )
    options = parser.parse_args(argv)
    if options.metric:
        parser.error("--metric is for report and ui: an archive holds every metric")
    if options.out.suffix.lower() != ".zip":
        parser.error(f"--out is a .zip file, and {options.out} is not")

    from ordbench.export.archive import export
    from ordbench.store.location import locate
    from ordbench.store.store import Store
    from ordbench.study.reading import read_experiment

    store = Store(locate(options.uri))
    runs = read_experiment(store, options.experiment)
    for note in export(store, runs, target := options.out.expanduser(), options.data):
        print(f"note: {note}", file=sys.stderr)
    count, size = f"{len(runs)} run{'s' * (len(runs) > 1)}", target.stat().st_size / 1e6
    print(f"Exported {count} of '{runs[0].experiment}' to {target} ({size:.1f} MB)")
    return 0
