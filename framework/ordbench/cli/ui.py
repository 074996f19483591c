"""`ordbench ui`: serve the store and print a link to the standing of its solvers."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from functools import partial

from ordbench.cli.store_options import store_parser
from ordbench.errors import InputError


def main(argv: list[str]) -> int:
    parser = store_parser("ui")
    parser.add_argument("--port", type=int, help="default: 5000, or any free port if that is taken")
    options = parser.parse_args(argv)

    from ordbench.store import leaderboard
    from ordbench.store.location import locate
    from ordbench.store.server import free_port, serving
    from ordbench.store.store import Store, StoreError
    from ordbench.study.reading import read_experiment
    from ordbench.study.standing import follow, publish

    location = locate(options.uri)
    if location.is_http and options.port is not None:
        raise InputError(f"{location} is a server already, so there is no --port to choose.")
    # Before anything is written: whoever holds the port may be showing this store.
    port = 0 if location.is_http else free_port(options.port)
    store = Store(location)
    experiment = read_experiment(store, options.experiment)[0].experiment
    try:
        publish(store, experiment, options.metric)
    except StoreError as error:
        if options.metric:
            raise
        print(f"warning: the standing may be out of date. {error}", file=sys.stderr)
    with store.explained():
        route = leaderboard.route(store, experiment)
    if location.is_http:
        print(f"Leaderboard: {location}/{route}")
        return 0
    print(f"Starting MLflow on {location} ...", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(location.uri, port) as (address, server):
        print(f"Leaderboard: {address}/{route}\nCtrl-C stops it.", flush=True)
        follow(store, lambda: server.poll() is None, partial(print, file=sys.stderr))
        return server.wait()
    return 0
