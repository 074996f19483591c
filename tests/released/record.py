"""Records a study folder as the installed release stores it: python record.py FOLDER.

Run it once when a format number changes, and never again for a format that has been released.
It uses only what the user docs show, so it runs under any release.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

SOLVERS = "svor_imc,sphere_exc,ocvm,svor_adaptive,mslp_svr,mslp_svc,frank_hall,ridge"
GRADES = "dataset=file dataset.path=rows.csv dataset.order=[low,mid,high] protocol.repeats=2"
COMMANDS = [
    f"run -m solver={SOLVERS} {GRADES} tuning=none tracking.save_model=true",
    f"run solver=ridge {GRADES} tuning=none tracking.save_model=true fresh=true",
    "run -m solver=svr,ridge dataset=diabetes protocol.train_size=60,90 protocol.repeats=3",
    "report --out report",
]


def record(folder, *more_solvers):
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    X, target = make_friedman1(40, 5, random_state=0)
    rows = pd.DataFrame(X.round(3)).add_prefix("x").assign(colour=["red", "blue"] * 20)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        (study := Path(scratch, "study")).mkdir()
        grade = pd.qcut(target, 3, labels=["low", "mid", "high"])
        rows.assign(grade=grade).to_csv(study / "rows.csv", index=False)
        for command in COMMANDS:
            words = command.replace(SOLVERS, ",".join([SOLVERS, *more_solvers])).split()
            subprocess.run([sys.executable, "-m", "ordbench", *words], cwd=study, check=True)
        mlflow.set_tracking_uri(f"sqlite:///{study}/mlflow.db")
        current = "params.dataset = 'rows' AND tags.superseded IS NULL"
        predictions = {
            run_id: mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(rows).tolist()
            for run_id in mlflow.search_runs(None, current, search_all_experiments=True).run_id
        }
        (study / "predictions.json").write_text(json.dumps(predictions))
        shutil.copy(study / "report/results.csv", study)
        for left_out in [study / "report", *study.glob("mlartifacts/*/*/artifacts/report.html")]:
            shutil.rmtree(left_out) if left_out.is_dir() else left_out.unlink()
        with tarfile.open(folder / "study.tar.xz", "w:xz") as archive:
            archive.add(study, "study")


if __name__ == "__main__":
    record(Path(sys.argv[1]), *sys.argv[2:])
