"""Records what this release stores, for later releases to open: python record.py FOLDER.

Run it once when a format number changes, and never again for a format that has been released.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

import ordbench
from ordbench.store import schema
from ordbench.tracking.model import PIPELINE_FILE, _load_pyfunc
from support.lab import open_client

SOLVERS = ["svor_imc", "sphere_exc", "ocvm", "svor_adaptive", "mslp_svr", "mslp_svc", "frank_hall"]
GRADES = ["low", "mid", "high"]


def record(folder):
    X, target = make_friedman1(40, 5, random_state=0)
    rows = pd.DataFrame(X.round(3)).add_prefix("x").assign(colour=["red", "blue"] * 20)
    folder.mkdir()
    rows.to_csv(folder / "rows.csv", index=False)
    with tempfile.TemporaryDirectory() as study:
        results = ordbench.run_study(
            [{"name": name, "probability": True} if name == "ocvm" else name for name in SOLVERS],
            rows.assign(grade=pd.qcut(target, 3, labels=GRADES)),
            target="grade",
            tuning="none",
            protocol={"repeats": 2},
            tracking={"uri": f"{study}/mlflow.db", "save_model": True},
        )
        client, runs = open_client(study), []
        for run in map(client.get_run, results.run_id.unique()):
            [output] = run.outputs.model_outputs
            [saved] = Path(study).glob(f"**/{output.model_id}/**/{PIPELINE_FILE}")
            shutil.copytree(saved.parent, folder / run.data.params["solver"])
            tags = {k: v for k, v in run.data.tags.items() if k.startswith("mlflow.ordbench.")}
            tags.pop(schema.HOST_TAG, None)
            runs.append(
                {
                    "params": run.data.params,
                    "tags": tags | {schema.STATUS_TAG: run.data.tags[schema.STATUS_TAG]},
                    "mae": run.data.metrics["test/mae"],
                    "predictions": list(_load_pyfunc(saved.parent).predict(rows)),
                }
            )
    (folder / "runs.json").write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
