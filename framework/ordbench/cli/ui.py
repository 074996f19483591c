"""`ordbench ui`: serve the store and print a link to its leaderboard."""

from __future__ import annotations

import signal
from contextlib import suppress

from ordbench.cli.store_options import store_parser


def main(argv: list[str]) -> int:
    parser = store_parser("ui")
    parser.add_argument("--port", type=int, help="default: 5000, or any free port if that is taken")
    options = parser.parse_args(argv)

    from ordbench.report.comparison import compare
    from ordbench.report.study import Study
    from ordbench.store.leaderboard import leaderboard_link, save_leaderboard
    from ordbench.store.location import locate
    from ordbench.store.server import serving
    from ordbench.store.store import Store
    from ordbench.study.reading import read_experiment

    store = Store(location := locate(options.uri))
    runs = read_experiment(store, options.experiment)
    with store.explained():
        experiment = store.experiment_id(runs[0].experiment)
        latest = Study(compare(runs).results)
        if metric := latest.headline(options.metric):
            save_leaderboard(store.client, experiment, metric, latest.sign(metric) < 0)
    if location.uri.startswith(("http://", "https://")):
        print(f"Leaderboard: {leaderboard_link(str(location), experiment)}")
        return 0
    print(f"Starting MLflow on {location} ...", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(location.uri, options.port) as (address, server):
        print(f"Leaderboard: {leaderboard_link(address, experiment)}\nCtrl-C stops it.", flush=True)
        return server.wait()
    return 0
