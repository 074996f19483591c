"""What the standing adds to a command, written to MLflow's tables and through its client.

python tests/benchmarks/standing.py [RUNS ...]
"""

import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import header, row

sys.path.append(str(Path(__file__).parents[1]))

from ordbench.store import leaderboard, pens
from ordbench.store.location import locate
from ordbench.store.store import Store
from ordbench.study.standing import publish
from support.made_up_runs import made_up_run
from support.stores import add_runs

SOLVERS, SPLITS, SCORES = 20, 5, 10
MOST_FOR_THE_CLIENT = 200


def made_up(count):
    noise = np.random.default_rng(0)
    basis = {"protocol": {f"module {n}": "0" * 12 for n in range(40)}}  # as large as a real one
    for n in range(count):
        mae, *others = noise.random((SCORES, SPLITS))
        scores = {f"score_{index}": values for index, values in enumerate(others)}
        names, cost = (f"solver_{n % SOLVERS}", f"set_{n // SOLVERS}"), {"train_seconds": 1.0}
        yield made_up_run(*names, mae, scores=scores, measures=cost, basis=basis)


def seconds(count):
    """The first time, and after one more run."""
    *earlier, last = made_up(count)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(locate(folder), create=True)
        for runs in (earlier, [last]):
            add_runs(store, runs)
            start = time.perf_counter()
            publish(store, "trial", None)
            yield f"{time.perf_counter() - start:.2f}"


def through_the_client(store):
    return nullcontext(pens._ServerPen(store.client))


if __name__ == "__main__":
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        Store(locate(folder), create=True).client.search_experiments()
    print(f"Importing MLflow and opening its client: {time.perf_counter() - start:.1f} s\n")
    header("Runs", "First time (s)", "After one more run (s)", "Client: first", "Client: one more")
    for count in map(int, sys.argv[1:] or (20, 200, 10_000)):
        direct = [*seconds(count)]
        with patch.object(leaderboard, "pen_for", through_the_client):
            client = [*seconds(count)] if count <= MOST_FOR_THE_CLIENT else ["", ""]
        row(f"{count:,}", *direct, *client)
