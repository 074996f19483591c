"""Records a study folder as the installed release stores it: python record.py FOLDER.

Run it once when a format number changes, and never again for a format that has been released.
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
SOLVERS += ",lp_svr,ordinal_boost,auto_ordinal,lightgbm"
GRADES = "dataset=file dataset.path=rows.csv dataset.order=[low,mid,high] protocol.repeats=2"
COMMANDS = [
    f"run -m solver={SOLVERS} {GRADES} tuning=none tracking.save_model=true",
    f"run solver=ridge {GRADES} tuning=none tracking.save_model=true fresh=true",
    "run -m solver=svr,ridge dataset=diabetes protocol.train_size=60,90 protocol.repeats=3",
    "report --out report",
    "fit --out model solver=svor_imc tuning=none dataset=file dataset.path=visits.csv "
    "dataset.order=[low,mid,high] dataset.text=[note] dataset.keep=[day] "
    "dataset.missing={x1:[-99]} dataset.costs=[[0,1,2],[3,0,1],[9,3,0]]",
    "predict model visits.csv --out predicted.csv",
]


def record(folder):
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    X, target = make_friedman1(40, 5, random_state=0)
    rows = pd.DataFrame(X.round(3)).add_prefix("x").assign(colour=["red", "blue"] * 20)
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        (study := Path(scratch, "study")).mkdir()
        grade = pd.qcut(target, 3, labels=["low", "mid", "high"])
        rows.assign(grade=grade).to_csv(study / "rows.csv", index=False)
        visits = rows.assign(
            id=[f"P{number // 2:02}" for number in range(40)],
            x1=rows.x1.mask(rows.index % 9 == 0, -99),
            day=pd.date_range("2024-01-05", periods=40, freq="9D").strftime("%d.%m.%Y"),
            note=[f"felt {word} on visit {number}" for number, word in enumerate(grade)],
            grade=grade,
        )
        visits.to_csv(study / "visits.csv", sep=";", decimal=",", index=False)
        for words in map(str.split, COMMANDS):
            subprocess.run([sys.executable, "-m", "ordbench", *words], cwd=study, check=True)
        mlflow.set_tracking_uri(f"sqlite:///{study}/mlflow.db")
        current = "params.dataset = 'rows' AND tags.superseded IS NULL"
        predictions = {
            run_id: mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(rows).tolist()
            for run_id in mlflow.search_runs(None, current, search_all_experiments=True).run_id
        }
        (study / "predictions.json").write_text(json.dumps(predictions))
        shutil.copy(study / "report/results.csv", study)
        shutil.rmtree(study / "report")
        for page in study.rglob("*.html"):
            page.unlink()
        with tarfile.open(folder / "study.tar.xz", "w:xz") as archive:
            archive.add(study, "study")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
